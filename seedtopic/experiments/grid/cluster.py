"""Run tasks on a Dask cluster. Its workers need none of this machine's files."""

import pickle
from contextlib import suppress
from dataclasses import replace
from typing import Any

from seedtopic.core.runtime import grid_device
from seedtopic.experiments.dask_client import Connection, WorkerDied
from seedtopic.experiments.grid.backends import KILLED, Backend
from seedtopic.experiments.grid.benchmark import Benchmark
from seedtopic.experiments.grid.worker import Outcome, Send, Task, run_task


class Cluster(Backend):
    """Through Dask's own client: joblib's backend would run the jobs here if the cluster had one core."""

    def __init__(self, address: str) -> None:
        self._dask = Connection(address, "Finished cells are kept, so run the grid again")
        self._progress = self._dask.queue()
        self._data: dict[Benchmark, Any] = {}
        self._keys: dict[Any, str] = {}
        self._submitted = 0

    def room(self) -> int:
        """At least one, since a cluster that scales itself starts workers only for waiting tasks."""
        return max(1, self._dask.threads())

    def default_device(self) -> str:
        return self._dask.result(self._dask.submit(_default_device))

    def submit(self, task: Task) -> None:
        # Cells share their documents and counts, which therefore travel once.
        if (data := task.job.data) not in self._data:
            self._data[data] = self._dask.shared(data)
        arguments = _with_data(task, None), self._data[data], self._submitted, self._progress.name
        self._keys[self._dask.submit(_run, *arguments)] = task.job.key
        self._submitted += 1

    def next_outcome(self, listen: Send) -> Outcome:
        while True:
            with self._dask.failure_explained():
                # A task's progress is all in the queue by the time that it is done.
                done = next((future for future in self._keys if future.done()), None)
                messages = [self._progress.get() for _ in range(self._progress.qsize())]
            for message in messages:
                listen(pickle.loads(message))
            if done is not None:
                return self._outcome_of(done)
            self._dask.pause()

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may be gone
            self._progress.close()
        self._dask.close()

    def _outcome_of(self, future: Any) -> Outcome:
        key = self._keys.pop(future)
        try:
            return self._dask.result(future)
        except WorkerDied:
            return Outcome(key, f"{KILLED}.")


def _default_device() -> str:
    return grid_device().type


def _with_data(task: Task, data: Any) -> Task:
    return replace(task, job=replace(task.job, data=data))


def _run(task: Task, data: Benchmark, position: int, queue_name: str) -> Outcome:
    from distributed import Queue, get_client

    progress = Queue(queue_name, get_client())
    try:
        return run_task(_with_data(task, data), position, lambda message: progress.put(pickle.dumps(message)))
    finally:
        progress.close()
