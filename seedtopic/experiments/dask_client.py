"""A connection to a Dask scheduler, whose failures become plain messages."""

import logging
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from seedtopic.errors import SeedTopicError, import_extra

logger = logging.getLogger(__name__)
_SECONDS_TO_CONNECT = 15
_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_WITHOUT_WORKERS = 600


class WorkerDied(SeedTopicError):
    """Dask has tried a task on several workers, and each died."""


class Connection:
    """`advice` ends the message for any failure of the cluster."""

    def __init__(self, address: str, advice: str) -> None:
        self._dask = import_extra("distributed", "cluster", "--cluster")
        self._address, self.advice = address, advice
        try:
            self._client = self._dask.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SeedTopicError(f"Cannot reach a Dask scheduler at {address!r}: {error}") from None
        self._empty_since: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._client.close()

    def threads(self) -> int:
        with self.failure_explained():
            return sum(self._client.nthreads().values())

    def submit(self, task: Callable[..., Any], *arguments: object) -> Any:
        with self.failure_explained():
            return self._client.submit(task, *arguments, pure=False)

    def shared(self, value: object) -> Any:
        """An argument for many tasks, which travels once. Unlike scattered data, it outlives a worker."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.submit(_same, value)

    def queue(self) -> Any:
        return self._dask.Queue(f"seedtopic-{uuid.uuid4().hex}", self._client)

    def result(self, future: Any) -> Any:
        with self.failure_explained():
            while not future.done():
                self.pause()
            try:
                return future.result()
            except self._dask.KilledWorker:
                raise WorkerDied(f"Several workers died. {self.advice}.") from None

    def pause(self) -> None:
        if self.threads():
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            minutes = _SECONDS_WITHOUT_WORKERS // 60
            logger.warning("The cluster has no workers. Waiting up to %d minutes for one to join.", minutes)
        elif time.monotonic() - self._empty_since > _SECONDS_WITHOUT_WORKERS:
            raise SeedTopicError(
                f"No worker joined. Start one with: dask worker {self._address}. {self.advice}."
            )
        time.sleep(_SECONDS_BETWEEN_LOOKS)

    @contextmanager
    def failure_explained(self) -> Iterator[None]:
        try:
            yield
        except SeedTopicError:
            raise
        except Exception as error:  # from a lost scheduler, or a worker without this seedtopic
            raise SeedTopicError(f"The cluster failed ({error!r}). {self.advice}.") from None


def _same(value: object) -> object:
    return value
