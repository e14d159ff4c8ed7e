"""The batches of a corpus, and the threads that work on them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from seedtopic.core.dataset import Dataset
from seedtopic.core.files.documents import Documents, joined
from seedtopic.core.fitted import Fit
from seedtopic.core.kinds import Correction
from seedtopic.core.runtime import limited_threads
from seedtopic.core.sampling import Rows
from seedtopic.core.text.inputs import require_length
from seedtopic.core.text.strings import Strings

_Item = TypeVar("_Item")
Result = TypeVar("Result")
_MOST_THREADS = 4  # more would only wait for the reader
_MOST_TOPICS_AT_ONCE = 400  # the tables of a batch grow with the topics


class Picked(NamedTuple):
    """Some documents, with their places in the corpus."""

    places: Rows
    documents: Documents

    @classmethod
    def joined(cls, parts: Sequence["Picked"]) -> "Picked":
        return cls(np.concatenate([part.places for part in parts]), joined(part.documents for part in parts))

    def take(self, rows: Rows) -> "Picked":
        return Picked(self.places[rows], self.documents.take(rows.tolist()))

    def in_order(self) -> "Picked":
        """With each document once."""
        return self.take(np.unique(self.places, return_index=True)[1])


@dataclass(frozen=True, eq=False)
class Batch:
    first: int
    """The number of documents before it."""
    documents: Documents

    @cached_property
    def dataset(self) -> Dataset:
        """It keeps what is counted of it, also while the batch waits on disk."""
        return Dataset(self.documents)

    def picked(self, rows: Sequence[int] | Rows) -> Picked:
        places = np.asarray(rows, np.intp)
        return Picked(self.first + places, self.documents.take(places.tolist()))


def as_batches(pieces: Iterable[Documents], first: int = 0) -> Iterator[Batch]:
    for documents in pieces:
        # An overlong text fills a batch, and so is its last.
        require_length(len(documents.texts[-1]), first + len(documents.ids))
        yield Batch(first, replace(documents, ids=Strings(documents.ids), texts=Strings(documents.texts)))
        first += len(documents.ids)


@contextmanager
def side_by_side(
    work: Callable[[Batch], Result], batches: Iterable[Batch], fit: Fit | None = None
) -> Iterator[Iterator[Result]]:
    """The results in order. Batches share out the threads, unless `fit` is better served by having all."""
    cores = pa.cpu_count()
    threads = min(cores, _MOST_THREADS)
    if fit is not None:  # an encoder of texts may not bear two callers
        model = fit.model.base if isinstance(fit.model, Correction) else fit.model
        threads = 1 if "texts" in model.uses else min(threads, _MOST_TOPICS_AT_ONCE // len(fit.names))
    if threads <= 1:
        yield map(work, batches)
        return
    with limited_threads(cores // threads), ThreadPoolExecutor(threads) as pool:
        futures = (pool.submit(work, batch) for batch in batches)
        yield (future.result() for future in started_ahead(futures, lambda done: threads))


def started_ahead(items: Iterable[_Item], lead: Callable[[int], int]) -> Iterator[_Item]:
    """The same items, each once `lead(its position)` further ones have been made."""
    waiting: deque[_Item] = deque()
    done = 0
    for item in items:
        waiting.append(item)
        if len(waiting) > lead(done):
            yield waiting.popleft()
            done += 1
    while waiting:
        yield waiting.popleft()
