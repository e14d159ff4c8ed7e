"""Python's garbage collector, which a large corpus would keep busy for nothing."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 2000, 10, 1000
_lock = threading.Lock()


@contextmanager
def rare_collections() -> Iterator[None]:
    """Each full collection walks torch's million objects and the lists of all documents, and frees none."""
    with _lock:
        usual = gc.get_threshold()
        is_first = usual != _RARELY and usual[0] > 0  # 0 is the caller's way to switch it off
        if is_first:
            gc.set_threshold(*_RARELY)
    try:
        yield
    finally:
        if is_first:
            gc.set_threshold(*usual)
