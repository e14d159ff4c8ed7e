"""The kinds that learn from labelled documents, and choose the next ones to label.

G is the number of named topics, plus one for all free topics together where there are any.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from seedtopic.core.kinds.base import Component, History, Model
from seedtopic.core.labelled import Labelled
from seedtopic.core.problem import Examples, Problem, Shape
from seedtopic.core.seeds import Revision, Seeds
from seedtopic.core.sparse import SparseMatrix
from seedtopic.core.text.counting import Counts

Beliefs = Callable[[], NDArray[np.float32]]
"""Works out documents x topics: the probabilities of a fit without labels. That costs a whole fit."""


class Reseeding(Component):
    """Lets the labels change the seeds, before the model learns from those."""

    @abstractmethod
    def forward(self, seeds: Seeds, counts: Counts, labelled: Labelled, beliefs: Beliefs) -> Revision:
        """`counts` has a row for every document. A topic without a seed of its own must be given words."""


class Correction(Model):
    """A fitted model, with answers that labelled documents have corrected. It has the same topics.

    If a label says "none of these" and the model has no free topic, it has one more.
    """

    adopted: ClassVar[tuple[str, ...]] = ("base", "base_topics", "named_topics")
    base: Model
    base_topics: int
    named_topics: int
    word_distributions: Tensor

    def correct(self, model: Model, problem: Problem, needs_free: bool) -> None:
        """`model` has been fitted to this problem, whose corpus also has its texts."""
        examples = problem.examples
        assert examples is not None
        self.base, self.base_topics, self.named_topics = model, problem.shape.topics, problem.seeded_topics
        topics = max(self.base_topics, self.named_topics + needs_free)
        with problem.corpus.device:
            self._allocate_own(Shape(problem.shape.words, topics))
        self.learn(problem, examples._replace(flags=examples.flags[:, : self.groups]))

    @abstractmethod
    def allocate_weights(self, shape: Shape) -> None:
        """Create buffers, for V words and G topics."""

    @abstractmethod
    def learn(self, problem: Problem, examples: Examples) -> None:
        """From flags that are N x G. It also fills `word_distributions`, which is V x K."""

    @abstractmethod
    def corrected(self, counts: SparseMatrix, logits: Tensor, **inputs: Any) -> Tensor:
        """From the base model's B x G logits to better ones."""

    @property
    def groups(self) -> int:
        return min(self.word_distributions.shape[1], self.named_topics + 1)

    def allocate(self, shape: Shape) -> None:
        self.base.allocate(Shape(shape.words, self.base_topics))
        self._allocate_own(shape)

    def fit(self, problem: Problem) -> History:
        raise TypeError("A correction is no Recipe.model. Give it as Recipe.correction.")

    def base_logits(self, counts: SparseMatrix, **inputs: Any) -> tuple[Tensor, Tensor]:
        """B x G, where the best free topic speaks for all, and how far each free topic is behind that."""
        logits = self.base.logits(counts, **self.base.used_among(**inputs))
        named, free = logits[:, : self.named_topics], logits[:, self.named_topics :]
        if self.groups == self.named_topics:
            return named, free
        if not free.shape[1]:
            free = torch.full_like(named[:, :1], -torch.inf)
        best = free.amax(1, keepdim=True)
        return torch.cat([named, best], 1), (free - best).nan_to_num(nan=0)

    def logits(self, counts: SparseMatrix, **inputs: Any) -> Tensor:
        logits, behind = self.base_logits(counts, **inputs)
        named, best = self.corrected(counts, logits, **inputs).tensor_split([self.named_topics], 1)
        return torch.cat([named, best + behind], 1)

    def proportions(self, counts: SparseMatrix, **inputs: Any) -> Tensor:
        return self.logits(counts, **inputs).softmax(1)

    def topic_words(self) -> Tensor:
        return self.word_distributions

    def _allocate_own(self, shape: Shape) -> None:
        self.register_buffer("word_distributions", torch.zeros(shape))
        self.uses = self.base.uses
        self.allocate_weights(Shape(shape.words, self.groups))


class Pool(NamedTuple):
    """The D documents that a review can choose from."""

    probabilities: NDArray[np.float32]
    """D x G"""
    counts: sparse.csr_array
    """D x V"""
    labelled: sparse.csr_array
    """The counts of the documents that have a label already."""


class ReviewStrategy(Component):
    """Chooses the documents to label next."""

    @abstractmethod
    def forward(self, pool: Pool, count: int, random: np.random.Generator) -> NDArray[np.intp]:
        """`count` different rows of the pool, the most useful first. The pool has at least so many."""
