"""Where jobs run. Each backend starts them at once, and yields their outcomes as they arrive."""

from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import joblib
import torch

from seedtopic.errors import SeedTopicError, import_extra, require_whole
from seedtopic.experiments.grid.jobs import Benchmark, Job
from seedtopic.experiments.grid.worker import Outcome, run_job

_SECONDS_TO_CONNECT = 15
_KEPT = "Finished cells are kept, so run the grid again"


@contextmanager
def on_this_machine(jobs: Sequence[Job], workers: int | None) -> Iterator[Iterator[Outcome]]:
    if workers is None:
        workers = torch.cuda.device_count() or joblib.cpu_count()
    workers = min(require_whole("workers", workers, 1, 4096), len(jobs) or 1)
    parallel = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    try:
        yield parallel(joblib.delayed(run_job)(job, position) for position, job in enumerate(jobs))
    except BrokenExecutor:
        raise SeedTopicError(
            f"A worker was killed, perhaps for lack of memory. {_KEPT}, with fewer --workers."
        ) from None


@contextmanager
def on_cluster(jobs: Sequence[Job], address: str) -> Iterator[Iterator[Outcome]]:
    """Through Dask's own client: joblib's backend would run the jobs here if the cluster had one core."""
    distributed = import_extra("distributed", "cluster", "--cluster")
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise SeedTopicError(f"Cannot reach a Dask scheduler at {address!r}: {error}") from None
    with client:
        # Cells share their documents and counts, which therefore travel once.
        shared = {id(job.data): job.data for job in jobs}
        sent = {key: client.submit(_same, data, pure=False) for key, data in shared.items()}
        keys = {
            client.submit(_run_with, _with_data(job, None), sent[id(job.data)], position, pure=False): job.key
            for position, job in enumerate(jobs)
        }

        def outcomes() -> Iterator[Outcome]:
            for future in distributed.as_completed(list(keys)):
                key = keys.pop(future)
                try:
                    yield future.result()
                except distributed.KilledWorker:
                    yield Outcome(key, "Its workers were killed, perhaps for lack of memory.")
                except (CancelledError, OSError, ImportError) as error:
                    raise SeedTopicError(f"The cluster failed ({error!r}). {_KEPT}.") from None
                future.release()

        yield outcomes()


def _same(data: Benchmark) -> Benchmark:
    return data


def _with_data(job: Job, data: Any) -> Job:
    return replace(job, data=data)


def _run_with(job: Job, data: Benchmark, position: int) -> Outcome:
    return run_job(_with_data(job, data), position)
