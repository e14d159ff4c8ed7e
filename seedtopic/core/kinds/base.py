"""What every component has in common, and the kinds that stand outside the neural model."""

from abc import ABC, abstractmethod
from typing import ClassVar

from torch import Tensor, nn

from seedtopic.core.corpus import Corpus
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix

History = dict[str, list[float]]
"""Each loss term at each training step, before weighting."""


class Component(nn.Module, ABC):
    """A constructor takes settings only, because gin calls it before any data is read."""

    training_only: ClassVar[tuple[str, ...]] = ()
    """Constructor arguments that a saved model leaves out. Each needs a default."""

    def __init__(self) -> None:
        super().__init__()


class Model(Component):
    """Anything that learns topics from a problem and then scores documents."""

    supports_free_topics: ClassVar[bool] = True

    @abstractmethod
    def allocate(self, shape: Shape) -> None:
        """Create every parameter and buffer. Called before `fit`, and before saved values are loaded."""

    @abstractmethod
    def fit(self, problem: Problem) -> History:
        """Learn from the problem, which is on the same device as the model."""

    @abstractmethod
    def proportions(self, counts: SparseMatrix) -> Tensor:
        """B x V counts to B x K proportions. A row of zeros says that the model has no answer."""

    @abstractmethod
    def topic_words(self) -> Tensor:
        """V x K: each topic's distribution over words."""


class Ranking(Component):
    """Decides which words describe a topic."""

    @abstractmethod
    def forward(self, topic_words: Tensor, corpus: Corpus) -> Tensor:
        """V x K word distributions to V x K scores. Higher is better."""
