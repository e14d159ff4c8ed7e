"""What a metric gets to see, and the base class of metrics."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.assignments import Assignments, Status
from seedtopic.core.fitted import Fit
from seedtopic.core.guidance import Pairs, links_within
from seedtopic.core.kinds import Component
from seedtopic.core.names import name_key
from seedtopic.core.text.inputs import one_each
from seedtopic.errors import SeedTopicError, quoted

Scores = dict[str, float | None]
"""A score is None where the model or the documents give it nothing to measure."""


def as_labels(labels: Any, documents: int) -> list[str]:
    """A list or column of names or numbers as text. A missing label is empty."""
    column = pa.array(one_each("labels", labels, documents), from_pandas=True)
    return column.cast(pa.string()).fill_null("").to_pylist()


@dataclass(frozen=True, eq=False)
class Evidence:
    """A model's answers for some documents, with whatever is known to be true of them."""

    assignments: Assignments
    labels: Sequence[str] | None = None
    links: Pairs | None = None

    @property
    def fitted(self) -> Fit:
        return self.assignments.fit

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """Documents x the model's words."""
        return self.fitted.vocabulary.align(self.assignments.counts)

    @cached_property
    def proportions(self) -> NDArray[np.float32]:
        """Those of the documents that have a topic."""
        return self.assignments.proportions[self.assignments.status == Status.OK]

    @cached_property
    def probabilities(self) -> NDArray[np.float32]:
        """Those of the documents that have a topic."""
        return self.assignments.probabilities[self.assignments.status == Status.OK]

    @cached_property
    def answers(self) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]] | None:
        """The labelled rows, with their true and their given seeded topic. Any other is -1."""
        topics = list(self.fitted.seeds.topics)
        if self.labels is None or not topics:
            return None
        rows = np.flatnonzero([bool(label.strip()) for label in self.labels])
        positions = {name_key(name): position for position, name in enumerate(topics)}
        truth = np.array([positions.get(name_key(self.labels[row]), -1) for row in rows.tolist()], np.intp)
        if len(rows) and (truth < 0).all():
            raise SeedTopicError(
                f"No label names a topic. The labels are {quoted(dict.fromkeys(self.labels))}, and the "
                f"topics {quoted(topics)}. Check --label-column."
            )
        given = self.assignments.positions()[rows]
        return (rows, truth, np.where(given < len(topics), given, -1)) if len(rows) else None

    def take(self, rows: Sequence[int] | NDArray[np.intp]) -> "Evidence":
        labels = None if self.labels is None else [self.labels[row] for row in rows]
        links = None if self.links is None else links_within(self.links, rows, len(self.assignments))
        return Evidence(self.assignments.take(rows), labels, links)

    def at_most(self, documents: int) -> "Evidence":
        """A sample, the same on every call, for work that needs no more."""
        if len(self.assignments) <= documents:
            return self
        return self.take(
            np.sort(np.random.default_rng(0).choice(len(self.assignments), documents, replace=False))
        )


class Metric(Component):
    """Measures a fitted model. `evaluate` and grids run every registered metric with its defaults."""

    scores: ClassVar[tuple[str, ...]] = ()
    """The names that it gives. With them, a misspelt one is caught before any training."""
    lower_is_better: ClassVar[tuple[str, ...]] = ()
    """Those of its scores that tables, searches and early stopping want low."""
    needs_truth: ClassVar[bool] = False
    """Whether it compares with labels or links."""

    @abstractmethod
    def forward(self, evidence: Evidence) -> Scores:
        """Named scores, or none if it needs labels or links and there are none."""
