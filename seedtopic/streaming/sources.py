"""A corpus that a fit goes through more than once, without holding it."""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from itertools import chain
from typing import Any, Protocol

import pyarrow as pa

from seedtopic.core.files.documents import Documents, joined, padded
from seedtopic.core.files.spool import Spool
from seedtopic.core.fitted import Fit
from seedtopic.core.sampling import Limits, size_of
from seedtopic.streaming.batches import Batch, Result, as_batches, side_by_side


class Source(Protocol):
    def start(self, limits: Limits) -> tuple[Documents, bool]:
        """All documents if the limits allow that, or else the first few, and which of the two it is."""

    def each(self, work: Callable[[Batch], Result]) -> AbstractContextManager[Iterator[Result]]:
        """The result for each batch, in order."""

    def each_with(
        self, fit: Fit, work: Callable[[Fit, Batch], Result]
    ) -> AbstractContextManager[Iterator[Result]]:
        """The same, for work that needs a model."""


class LocalSource:
    """The files are read once. Each batch then waits on disk with its counts."""

    def __init__(self, pieces: Iterator[Documents], spool: Spool[Batch]) -> None:
        self._unread: Iterator[Documents] | None = pieces
        self._spool = spool
        self._columns: Mapping[str, Any] = {}

    def start(self, limits: Limits) -> tuple[Documents, bool]:
        assert self._unread is not None
        head, documents, characters = [], 0, 0
        for piece in self._unread:
            head.append(piece)
            documents, characters = documents + len(piece.ids), characters + size_of(piece.texts)[1]
            if not limits.allow(documents, characters):
                self._unread = chain(iter(head), self._unread)  # a spent iterator lets go of its list
                return head[0], False
        return joined(head), True

    def each(self, work: Callable[[Batch], Result]) -> AbstractContextManager[Iterator[Result]]:
        return side_by_side(work, self._again()) if self._unread is None else self._first_time(work)

    def each_with(
        self, fit: Fit, work: Callable[[Fit, Batch], Result]
    ) -> AbstractContextManager[Iterator[Result]]:
        assert self._unread is None
        _release_memory()
        return side_by_side(functools.partial(work, fit), self._again(), fit)

    @contextmanager
    def _first_time(self, work: Callable[[Batch], Result]) -> Iterator[Iterator[Result]]:
        assert self._unread is not None
        batches, self._unread = as_batches(self._unread), None
        with side_by_side(lambda batch: (batch, work(batch)), batches) as done:
            yield (self._kept(batch, result) for batch, result in done)
        _release_memory()

    def _kept(self, batch: Batch, result: Result) -> Result:
        self._spool.append(batch)
        self._columns = dict.fromkeys(batch.documents.columns)
        return result

    def _again(self) -> Iterator[Batch]:
        """The last batch has every column, also one that turned up late."""
        for batch in self._spool:
            batch.dataset.columns = dict(padded(batch.documents, self._columns).columns)
            yield batch


def _release_memory() -> None:
    """The allocators hoard what each thread has freed, which would add up the peaks of a fit's stages."""
    usual = pa.default_memory_pool()
    for pool in (pa.system_memory_pool(), usual):
        pa.set_memory_pool(pool)  # Arrow releases only the pool that is set
        pool.release_unused()
