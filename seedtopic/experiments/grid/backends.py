"""Where tasks run on this machine: in this process, or in workers that may each die alone."""

import queue
import signal
import threading
from abc import ABC, abstractmethod
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import joblib
import torch
from joblib.externals.loky.backend import get_context

from seedtopic.core.runtime import grid_device
from seedtopic.errors import require_whole
from seedtopic.experiments.grid.worker import Outcome, Progress, Send, Task, run_task

KILLED = "Its worker was killed, perhaps for lack of memory"


class Backend(ABC):
    """It takes a task only when it has room, so that a search learns from each result before its next."""

    @abstractmethod
    def room(self) -> int:
        """How many tasks can run at once."""

    @abstractmethod
    def submit(self, task: Task) -> None: ...

    @abstractmethod
    def next_outcome(self, listen: Send) -> Outcome:
        """Wait for a task to end, and pass on the progress of all of them meanwhile."""

    def default_device(self) -> str:
        return grid_device().type

    def close(self) -> None:  # noqa: B027
        """Stop whatever still runs."""


def on_this_machine(workers: int | None) -> Backend:
    if workers is None:
        return Processes(torch.cuda.device_count() or joblib.cpu_count())
    return ThisProcess() if require_whole("workers", workers, 1, 4096) == 1 else Processes(workers)


class ThisProcess(Backend):
    """For a debugger, and for components that a script or a notebook defines."""

    def room(self) -> int:
        return 1

    def submit(self, task: Task) -> None:
        self._task = task

    def next_outcome(self, listen: Send) -> Outcome:
        return run_task(self._task, 0, listen)


class Processes(Backend):
    """A pipe to each worker, where a pool would fail all its tasks once one worker dies."""

    def __init__(self, workers: int) -> None:
        self._arriving: queue.SimpleQueue[tuple[_Worker, Progress | Outcome]] = queue.SimpleQueue()
        self._workers = [_Worker(position) for position in range(workers)]
        self._idle = self._workers[::-1]

    def room(self) -> int:
        return len(self._workers)

    def submit(self, task: Task) -> None:
        worker = self._idle.pop()
        worker.start()
        threading.Thread(target=worker.run, args=(task, self._arriving), daemon=True).start()

    def next_outcome(self, listen: Send) -> Outcome:
        while True:
            worker, message = self._arriving.get()
            if isinstance(message, Outcome):
                self._idle.append(worker)
                return message
            listen(message)

    def close(self) -> None:
        for worker in self._workers:
            worker.stop(is_busy=worker not in self._idle)


class _Worker:
    def __init__(self, position: int) -> None:
        self._position = position
        self._process: Any = None

    def start(self) -> None:
        """Unless it is running. loky's processes, unlike multiprocessing's, do not run the user's script."""
        if self._process is None or not self._process.is_alive():
            context = get_context("loky")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs, self._position))
            self._process.start()
            theirs.close()

    def run(self, task: Task, arriving: "queue.SimpleQueue[tuple[_Worker, Progress | Outcome]]") -> None:
        outcome = Outcome(task.job.key)
        try:
            self._pipe.send(task)
            while not isinstance(message := self._pipe.recv(), Outcome):
                arriving.put((self, message))
            outcome = message
        except (EOFError, OSError):
            self._process.join()
            outcome.error = f"{KILLED} (exit code {self._process.exitcode}). Fewer --workers need less."
        except Exception as error:  # from pickling; the grid would otherwise wait for ever
            outcome.fail(error)
        arriving.put((self, outcome))

    def stop(self, *, is_busy: bool) -> None:
        if self._process is None:
            return
        if is_busy:
            self._process.terminate()
        else:
            self._pipe.close()
        self._process.join()


def _serve(pipe: Connection, position: int) -> None:
    # Ctrl-C reaches the whole process group, and is for the parent to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, OSError):
        while True:
            pipe.send(run_task(pipe.recv(), position, pipe.send))
