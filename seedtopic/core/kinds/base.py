"""What every component has in common, and the kinds that stand outside the neural model."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from torch import Tensor, nn

from seedtopic.core.corpus import Corpus, normalize
from seedtopic.core.declared import COLUMN, FILE
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix

History = dict[str, list[float]]
"""Each loss term at each training step, before weighting."""


class Component(nn.Module, ABC):
    """A constructor takes settings only, because gin calls it before any data is read."""

    training_only: ClassVar[tuple[str, ...]] = ()
    """Constructor arguments that a saved model leaves out. Each needs a default."""
    adopted: ClassVar[tuple[str, ...]] = ()
    """Attributes in which a fit leaves a component, or None. A saved model names these too."""
    uses: frozenset[str] = frozenset()
    """The inputs that it reads beside counts: seeds, texts, ids, links, must_links or word_vectors.

    With "texts", each method that scores documents also gets them, as the argument `texts`.
    """
    extra: ClassVar[str | None] = None
    """The extra of seedtopic that it needs in order to score documents."""

    def __init__(self) -> None:
        super().__init__()

    def use_column(self, name: str) -> None:
        """Declare, in the constructor, a column of the documents. `problem.column(name)` then gives it."""
        self.uses = frozenset({*self.uses, COLUMN + name})

    def use_file(self, path: str) -> None:
        """Declare a file, in the constructor. `problem.file(path)` then gives its bytes, on any worker."""
        self.uses = frozenset({*self.uses, FILE + path})

    def used_among(self, **inputs: Any) -> dict[str, Any]:
        """Those of these inputs that it `uses`."""
        return {name: value for name, value in inputs.items() if name in self.uses}


class Model(Component):
    """Anything that learns topics from a problem and then scores documents."""

    uses = frozenset({"seeds"})
    supports_free_topics: ClassVar[bool] = True
    fitted_proportions: Tensor | None = None
    """Set by `fit` where links told it more about the training documents than their words do."""

    @abstractmethod
    def allocate(self, shape: Shape) -> None:
        """Create every parameter and buffer. Called before `fit`, and before saved values are loaded."""

    @abstractmethod
    def fit(self, problem: Problem) -> History:
        """Learn from the problem, which is on the same device as the model."""

    @abstractmethod
    def proportions(self, counts: SparseMatrix) -> Tensor:
        """B x V counts to B x K proportions. A row of zeros says that the model has no answer."""

    def logits(self, counts: SparseMatrix, **inputs: Any) -> Tensor:
        """B x K: the logarithm of `proportions`, up to a constant for each document.

        When the best topic is ruled out, this ranks the rest. Override it if proportions can round to 0.
        """
        return self.proportions(counts, **inputs).log()

    @abstractmethod
    def topic_words(self) -> Tensor | None:
        """V x K: each topic's distribution over words. A model without one overrides `word_scores`."""

    def word_scores(self) -> Tensor:
        """V x K: the model's own ranking of each topic's words."""
        topic_words = self.topic_words()
        assert topic_words is not None
        return topic_words

    def likelihoods(self, proportions: Tensor, counts: SparseMatrix) -> Tensor | None:
        """The probability of the word of each non-zero, given its document's B x K proportions."""
        topic_words = self.topic_words()
        return None if topic_words is None else counts.sampled_product(proportions, topic_words)

    def word_topics(self, proportions: Tensor, words: Tensor) -> Tensor | None:
        """U x K: the posterior over topics of U words, each in a document with these U x K proportions."""
        topic_words = self.topic_words()
        return None if topic_words is None else normalize(proportions * topic_words[words], 1)

    def link_weights(self) -> Tensor | None:
        """K: how much sharing each topic speaks for a link between two documents. By default, all alike."""
        return None


class Ranking(Component):
    """Decides which words describe a topic."""

    @abstractmethod
    def forward(self, model: Model, corpus: Corpus) -> Tensor:
        """V x K scores for a model that was fitted to this corpus. Higher is better."""
