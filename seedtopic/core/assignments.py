"""Each document's topic, or the reason that it has none."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from seedtopic.core.dataset import Dataset
from seedtopic.core.fitted import Fit
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.tokenizer import as_strings

_SCORING_BATCH = 8192
_TABLE_CELLS = 2_000_000


class Status(IntEnum):
    OK = 0
    EMPTY = 1
    NO_KNOWN_WORDS = 2
    NO_MATCH = 3

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True, eq=False)
class Assignments:
    """One fit's answers for a dataset."""

    fit: Fit
    dataset: Dataset
    proportions: NDArray[np.float32]
    """Documents x topics. A document without a topic has equal proportions."""
    status: NDArray[np.integer]

    @property
    def topic_names(self) -> list[str]:
        return self.fit.names

    @property
    def counts(self) -> Counts:
        return self.fit.count(self.dataset)

    def __len__(self) -> int:
        return len(self.status)

    def positions(self) -> NDArray[np.intp]:
        """The position of each document's topic, or -1."""
        return np.where(self.status == Status.OK, self.proportions.argmax(axis=1), -1)

    def topics(self) -> NDArray[np.object_]:
        """Each document's topic name, or the empty string."""
        return np.array([*self.topic_names, ""], dtype=object)[self.positions()]

    def sizes(self) -> Counter[str]:
        """The number of documents in each topic, and in `(status)` for each reason to have none."""
        places = np.where(
            self.status == Status.OK, self.positions(), len(self.topic_names) + self.status.astype(int)
        )
        names = [*self.topic_names, *(f"({status.label})" for status in Status)]
        return +Counter(dict(zip(names, np.bincount(places).tolist(), strict=False)))

    def take(self, rows: Sequence[int] | NDArray[np.intp] | None) -> "Assignments":
        if rows is None:
            return self
        return Assignments(self.fit, self.dataset.take(rows), self.proportions[rows], self.status[rows])

    def table(self, ids: Sequence[object] | None = None) -> pa.Table:
        """The rows of documents.csv. A document without a topic has only its id and status."""
        return pa.concat_tables(self.tables(ids))

    def tables(self, ids: Sequence[object] | None = None) -> Iterator[pa.Table]:
        """`table` in pieces of a bounded size. The ids are these, the dataset's, or numbers from 1."""
        ids = self.dataset.with_ids(ids).ids or range(1, len(self) + 1)
        step = _TABLE_CELLS // len(self.topic_names)
        for start in range(0, len(self) or 1, step):
            yield self._table(ids, slice(start, start + step))

    def _table(self, ids: Sequence[object], rows: slice) -> pa.Table:
        unsorted, proportions = self.status[rows] != Status.OK, self.proportions[rows]

        def shares(values: NDArray[np.float32]) -> pa.Array:
            return pa.array(values.astype(np.float64).round(6), mask=unsorted)

        return pa.table(
            {
                "id": as_strings(list(map(str, ids[rows]))),
                "topic": as_strings(self.topic_names).take(
                    pa.array(proportions.argmax(axis=1), mask=unsorted)
                ),
                "confidence": shares(proportions.max(axis=1)),
                "status": as_strings([status.label for status in Status]).take(self.status[rows]),
                **{f"p_{name}": shares(p) for name, p in zip(self.topic_names, proportions.T, strict=True)},
            }
        )


def assign(fit: Fit, dataset: Dataset, *, as_fitted: bool = False) -> Assignments:
    """With `as_fitted`, this is the dataset of the fit, and keeps what the fit learned from its links."""
    counts = fit.count(dataset)
    proportions = np.empty((len(counts), len(fit.names)), np.float32)
    status = np.full(len(counts), Status.OK, np.int8)
    for rows, matrix in fit.vocabulary.aligned_blocks(counts, _SCORING_BATCH) if len(counts) else ():
        proportions[rows] = fit.proportions(matrix, map(dataset.source.text, range(rows.start, rows.stop)))
        status[rows][np.einsum("dk->d", proportions[rows]) == 0] = Status.NO_MATCH
        status[rows][np.diff(matrix.indptr) == 0] = Status.NO_KNOWN_WORDS
    if as_fitted and fit.model.fitted_proportions is not None:
        proportions[fit.training_rows] = fit.model.fitted_proportions.cpu().numpy()
    status[np.diff(counts.matrix.indptr) == 0] = Status.EMPTY
    proportions[status != Status.OK] = 1 / len(fit.names)
    return Assignments(fit, dataset, proportions, status)
