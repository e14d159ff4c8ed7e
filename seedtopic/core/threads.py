"""The threads of the work that needs no torch: reading, counting and NumPy."""

import functools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pyarrow as pa
from threadpoolctl import ThreadpoolController

from seedtopic.errors import require_whole


@contextmanager
def limited_counting_threads(threads: int | None) -> Iterator[None]:
    """Limit Arrow and the BLAS libraries. Our own pool for counting follows Arrow."""
    with ExitStack() as restore:
        if threads is not None:
            threads = require_whole("threads", threads, 1, 1024)
            restore.callback(pa.set_cpu_count, pa.cpu_count())
            pa.set_cpu_count(threads)
            restore.enter_context(_blas_pools().limit(limits=threads))
        yield


@functools.cache
def _blas_pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
