"""Run tasks on a Dask cluster. Its workers need none of this machine's files."""

import logging
import pickle
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from seedtopic.core.runtime import choose_device
from seedtopic.errors import SeedTopicError, import_extra
from seedtopic.experiments.grid.backends import KILLED, Backend
from seedtopic.experiments.grid.benchmark import Benchmark
from seedtopic.experiments.grid.worker import Outcome, Send, Task, run_task

logger = logging.getLogger(__name__)
_SECONDS_TO_CONNECT = 15
_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_WITHOUT_WORKERS = 600
_KEPT = "Finished cells are kept, so run the grid again"


class Cluster(Backend):
    """Through Dask's own client: joblib's backend would run the jobs here if the cluster had one core."""

    def __init__(self, address: str) -> None:
        self._dask, self._address = import_extra("distributed", "cluster", "--cluster"), address
        try:
            self._client = self._dask.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SeedTopicError(f"Cannot reach a Dask scheduler at {address!r}: {error}") from None
        self._progress = self._dask.Queue(f"seedtopic-{uuid.uuid4().hex}", self._client)
        self._data: dict[Benchmark, Any] = {}
        self._keys: dict[Any, str] = {}
        self._submitted = 0
        self._empty_since: float | None = None

    def room(self) -> int:
        """At least one, since a cluster that scales itself starts workers only for waiting tasks."""
        return max(1, self._threads())

    def default_device(self) -> str:
        with self._failure_explained():
            future = self._client.submit(_default_device, pure=False)
            while not future.done():
                self._pause()
            return future.result()

    def submit(self, task: Task) -> None:
        data = task.job.data
        with self._failure_explained():
            # Cells share their documents and counts, which therefore travel once.
            if data not in self._data:
                self._data[data] = self._client.submit(_same, data, pure=False)
            arguments = _with_data(task, None), self._data[data], self._submitted, self._progress.name
            self._keys[self._client.submit(_run, *arguments, pure=False)] = task.job.key
        self._submitted += 1

    def next_outcome(self, listen: Send) -> Outcome:
        while True:
            with self._failure_explained():
                # A task's progress is all in the queue by the time that it is done.
                done = next((future for future in self._keys if future.done()), None)
                messages = [self._progress.get() for _ in range(self._progress.qsize())]
            for message in messages:
                listen(pickle.loads(message))
            if done is not None:
                return self._outcome_of(done)
            self._pause()

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may be gone
            self._progress.close()
        self._client.close()

    def _outcome_of(self, future: Any) -> Outcome:
        key = self._keys.pop(future)
        with self._failure_explained():
            try:
                return future.result()
            except self._dask.KilledWorker:
                return Outcome(key, f"{KILLED}.")

    def _threads(self) -> int:
        with self._failure_explained():
            return sum(self._client.nthreads().values())

    def _pause(self) -> None:
        if self._threads():
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            minutes = _SECONDS_WITHOUT_WORKERS // 60
            logger.warning("The cluster has no workers. Waiting up to %d minutes for one to join.", minutes)
        elif time.monotonic() - self._empty_since > _SECONDS_WITHOUT_WORKERS:
            raise SeedTopicError(f"No worker joined. Start one with: dask worker {self._address}. {_KEPT}.")
        time.sleep(_SECONDS_BETWEEN_LOOKS)

    @contextmanager
    def _failure_explained(self) -> Iterator[None]:
        try:
            yield
        except SeedTopicError:
            raise
        except Exception as error:  # from a lost scheduler, or a worker without this seedtopic
            raise SeedTopicError(f"The cluster failed ({error!r}). {_KEPT}.") from None


def _default_device() -> str:
    return choose_device(None).type


def _same(data: Benchmark) -> Benchmark:
    return data


def _with_data(task: Task, data: Any) -> Task:
    return replace(task, job=replace(task.job, data=data))


def _run(task: Task, data: Benchmark, position: int, queue_name: str) -> Outcome:
    from distributed import Queue, get_client

    progress = Queue(queue_name, get_client())
    try:
        return run_task(_with_data(task, data), position, lambda message: progress.put(pickle.dumps(message)))
    finally:
        progress.close()
