"""The kinds that carry a few seeds to an answer for every document."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from seedtopic.core.kinds.base import Component
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix


class Selection(Component):
    """Chooses the documents that a fit learns from. Every document is sorted all the same."""

    @abstractmethod
    def forward(self, counts: sparse.csr_array) -> NDArray[np.intp]:
        """From documents x all of their words to the chosen rows, in the order to learn them in."""


class SeedWeighting(Component):
    """Revises the seeds' weights in the light of the documents, before anything is learned from them."""

    @abstractmethod
    def forward(self, problem: Problem) -> Tensor:
        """V x K weights to take the place of `problem.seeds`."""


class FreeTopics(Component):
    """Finds the documents that are about something else."""

    @abstractmethod
    def forward(self, problem: Problem, wanted: int | Literal["auto"]) -> Problem:
        """The problem with `wanted` free topics, or with as many as it needs. See `Problem.adding`."""


class Vectors(NamedTuple):
    """Knowledge from outside the corpus, as points in one space."""

    documents: Tensor
    """D x width"""
    topics: Tensor
    """Seeded topics x width"""


class Embedder(Component):
    """Gives any document a vector, from knowledge outside the corpus."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    @abstractmethod
    def fit(self, problem: Problem) -> tuple["Embedder", Vectors]:
        """The embedder for a saved model to keep, with every choice settled, and the problem's vectors."""

    def allocate(self, shape: Shape) -> None:
        """Create buffers. Called before saved values are loaded."""

    @abstractmethod
    def forward(self, counts: SparseMatrix) -> Tensor:
        """B x V counts to B x width."""


class View(Component):
    """A further opinion on the documents, from their vectors."""

    @abstractmethod
    def prepare(self, problem: Problem, vectors: Vectors) -> None:
        """Work out whatever stays the same from round to round."""

    @abstractmethod
    def forward(self, beliefs: Tensor) -> Tensor:
        """From the D x K distributions of the last round to D x K logits, which the next round adds."""


class Strengths(NamedTuple):
    """How hard a refinement works. RefinedTargets sets these, as the trainer sets an optimizer's rate."""

    rounds: int
    anchor: float
    smoothing: float
    size_prior: float


class Refined(NamedTuple):
    logits: Tensor
    """D x K, for the training documents."""
    votes: Tensor
    """V x K: what each word's tf-idf adds to the logits."""
    context: Tensor
    """D x K: the logits of a document without its seeds, and without its own say in the votes."""


class Refinement(Component):
    """Spreads the seeds' evidence to the documents that hold none."""

    @abstractmethod
    def forward(self, problem: Problem, strengths: Strengths, views: Sequence[View] = ()) -> Refined: ...


class Calibration(Component):
    """Turns a scorer's scores into logits whose softmax is an honest confidence."""

    def allocate(self, shape: Shape) -> None:
        """Create buffers. Called before `fit`, and before saved values are loaded."""

    @abstractmethod
    def fit(self, problem: Problem, refined: Refined, sharpness: float) -> None:
        """`sharpness` multiplies the logits."""

    @abstractmethod
    def forward(self, scores: Tensor) -> Tensor:
        """B x K scores to B x K logits, in the same order."""


class Scorer(Component):
    """Learns a refinement's answer, so that any text can be scored in one step. A saved model keeps it."""

    def __init__(self, calibration: Calibration) -> None:
        super().__init__()
        self.calibration = calibration

    def allocate(self, shape: Shape) -> None:
        """Create buffers. Called before `fit`, and before saved values are loaded."""
        self.calibration.allocate(shape)

    @abstractmethod
    def fit(self, problem: Problem, refined: Refined, trusted: Tensor, penalty: float) -> None:
        """Learn from the training documents that are `trusted`. `penalty` holds the weights back."""

    @abstractmethod
    def scores(self, counts: SparseMatrix) -> Tensor:
        """B x V counts to B x K scores, about 1 higher for a document's topic than for the others."""

    def forward(self, counts: SparseMatrix, **inputs: Any) -> Tensor:
        """B x V counts to B x K logits."""
        return self.calibration(self.scores(counts, **inputs))
