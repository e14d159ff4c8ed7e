"""Each document's topics and shares, or the reason that it has none."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from seedtopic.core.dataset import Dataset
from seedtopic.core.fitted import Fit
from seedtopic.core.kept import Keep, beside, kept_columns, without_texts
from seedtopic.core.passages import Passages
from seedtopic.core.scoring import Status, score, score_passages
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.strings import Strings, as_strings

__all__ = ["Assignments", "Status", "assign", "assign_passages", "passage_table"]
_TABLE_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Assignments:
    """One fit's answers for a dataset."""

    fit: Fit
    dataset: Dataset
    proportions: NDArray[np.float32]
    """Documents x topics: the expected share of a document's words. Without a topic, they are equal."""
    probabilities: NDArray[np.float32]
    """Documents x topics: the probability that a topic is the document's main one."""
    tags: NDArray[np.bool_]
    """Documents x topics: whether the document deals with the topic. Only named topics are flagged."""
    status: NDArray[np.integer]

    @property
    def topic_names(self) -> list[str]:
        return self.fit.names

    @property
    def counts(self) -> Counts:
        return self.fit.count(self.dataset)

    @cached_property
    def labelled_rows(self) -> NDArray[np.intp]:
        """The documents that the fit had labels for."""
        known = self.fit.known_labels.among(self.dataset)
        return known.rows[~known.is_copy]

    def __len__(self) -> int:
        return len(self.status)

    def positions(self) -> NDArray[np.intp]:
        """The position of each document's topic, or -1."""
        return np.where(self.status == Status.OK, self.probabilities.argmax(axis=1), -1)

    def topics(self) -> NDArray[np.object_]:
        """Each document's topic name, or the empty string."""
        return np.array([*self.topic_names, ""], dtype=object)[self.positions()]

    def all_topics(self) -> list[list[str]]:
        """For each document, every seeded topic that it deals with, the largest first."""
        return self._tagged(slice(None)).to_pylist()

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
        answers = self.proportions[rows], self.probabilities[rows], self.tags[rows], self.status[rows]
        return Assignments(self.fit, self.dataset.take(rows), *answers)

    def table(self, ids: Sequence[object] | None = None, keep: Keep = ()) -> pa.Table:
        """The rows of documents.csv, with the dataset's columns that `keep` names."""
        return pa.concat_tables(self.tables(ids, keep))

    def tables(self, ids: Sequence[object] | None = None, keep: Keep = ()) -> Iterator[pa.Table]:
        """`table` in pieces of a bounded size. The ids are these, the dataset's, or numbers from 1."""
        ids = self.dataset.with_ids(ids).ids or range(1, len(self) + 1)
        kept, step = kept_columns(self.dataset, keep), _TABLE_CELLS // len(self.topic_names)
        for start in range(0, len(self) or 1, step):
            rows = slice(start, start + step)
            own = self._columns(ids, rows)
            yield pa.table(own | beside(own, {name: cells[rows] for name, cells in kept.items()}))

    def _columns(self, ids: Sequence[object], rows: slice) -> dict[str, pa.Array]:
        unsorted = self.status[rows] != Status.OK
        proportions, probabilities = self.proportions[rows], self.probabilities[rows]

        def shares(values: NDArray[np.float32]) -> pa.Array:
            return pa.array(values.astype(np.float64).round(6), mask=unsorted)

        return {
            "id": as_strings(ids[rows] if isinstance(ids, Strings) else list(map(str, ids[rows]))),
            "topic": as_strings(self.topic_names).take(pa.array(probabilities.argmax(axis=1), mask=unsorted)),
            "confidence": shares(probabilities.max(axis=1)),
            "status": as_strings([status.label for status in Status]).take(self.status[rows]),
            **{f"p_{name}": shares(p) for name, p in zip(self.topic_names, proportions.T, strict=True)},
            "topics": pc.binary_join(self._tagged(rows), "; "),
        }

    def _tagged(self, rows: slice) -> pa.ListArray:
        names = self.fit.named_topics
        tags = self.tags[rows, : len(names)]
        documents, topics = np.nonzero(tags)
        order = np.lexsort((-self.proportions[rows][documents, topics], documents))
        offsets = np.searchsorted(documents, np.arange(len(tags) + 1))
        return pa.ListArray.from_arrays(offsets, as_strings(names).take(topics[order]))


def assign(fit: Fit, dataset: Dataset, *, as_fitted: bool = False) -> Assignments:
    """With `as_fitted`, this is the dataset of the fit, and keeps what the fit learned from its links."""
    return Assignments(fit, dataset, *score(fit, dataset, as_fitted=as_fitted))


def assign_passages(fit: Fit, dataset: Dataset) -> tuple[Passages, Assignments]:
    """All documents' passages, and the answers for them. Each has its document's id."""
    passages, answers = score_passages(fit, dataset)
    ids = dataset.ids or range(1, len(dataset) + 1)
    named = passages.dataset.with_ids(ids[row] for row in passages.documents.tolist())
    return passages, Assignments(fit, named, *answers)


def passage_table(fit: Fit, dataset: Dataset, keep: Keep = ()) -> pa.Table:
    """As `Assignments.table`, with a row for each passage: its document's id, its place and its text."""
    passages, assignments = assign_passages(fit, dataset)
    rows, starts, stops = passages.documents.tolist(), passages.starts.tolist(), passages.stops.tolist()
    table = assignments.table()
    own = dict(zip(table.column_names, table.columns, strict=True)) | {
        "start": pa.array(starts, pa.int64()),
        "end": pa.array(stops, pa.int64()),
        "text": as_strings(list(map(dataset.source.part, rows, starts, stops))),
    }
    if keep == "all":  # the whole text beside each of its passages would square the table's size
        keep = without_texts(dataset)
    kept = {name: cells.take(passages.documents) for name, cells in kept_columns(dataset, keep).items()}
    return pa.table(own | beside(own, kept))
