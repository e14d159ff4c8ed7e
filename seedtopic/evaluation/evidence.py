"""What a metric gets to see, and the base class of metrics."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.assignments import Assignments, Status, assign_passages
from seedtopic.core.fitted import Fit
from seedtopic.core.guidance import Pairs, links_within
from seedtopic.core.kinds import Component
from seedtopic.evaluation.truth import Truth

Scores = dict[str, float | None]
"""A score is None where the model or the documents give it nothing to measure."""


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
    def unseen_labels(self) -> Sequence[str]:
        """The labels, with an empty one for each document that the fit had a label for."""
        seen = set(self.assignments.labelled_rows.tolist())
        return ["" if row in seen else label for row, label in enumerate(self.labels or ())]

    @cached_property
    def truth(self) -> Truth | None:
        """None without seeded topics, or without a document whose label the fit has not seen."""
        if self.labels is None or not self.fitted.seeds.topics:
            return None
        truth = Truth.of(self.unseen_labels, list(self.fitted.seeds.topics))
        return truth if len(truth.rows) else None

    @property  # cached, it would make a cycle, and keep the documents until the next full collection
    def as_learned(self) -> "Evidence":
        """The passages, if the model learned from such. A whole speech holds the seeds of every topic."""
        dataset = self.assignments.dataset
        if not self.fitted.splitting.in_training or dataset.source.columns is not None:
            return self
        return self._of_passages

    @cached_property
    def _of_passages(self) -> "Evidence":
        return Evidence(assign_passages(self.fitted, self.assignments.dataset)[1])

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
