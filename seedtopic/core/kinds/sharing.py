"""The kinds that carry a model's answer to the share of each topic in a document. They learn nothing."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from seedtopic.core.kinds.base import Component, Model
from seedtopic.core.sparse import SparseMatrix
from seedtopic.core.text.tokenizer import Tokens


class Shares(NamedTuple):
    """What is known of B texts. In both tables, a row has its largest value at the same topic."""

    probabilities: Tensor
    """B x K: the probability that a topic is the text's main one."""
    proportions: Tensor
    """B x K: the expected share of the text's words that is on a topic."""


class PassageSplitter(Component):
    """Cuts a text into passages of about `words` words.

    Where a fit learns from whole documents, only those of over `long_document` words are scored as passages.
    """

    def __init__(self, words: int, long_document: int) -> None:
        super().__init__()
        self.words = words
        self.long_document = long_document

    @abstractmethod
    def suits(self, tokens: Tokens) -> bool:
        """Whether a fit should learn from passages, by a sample of its documents. None of them is empty."""

    @abstractmethod
    def forward(self, text: str, passages: int, language: str) -> NDArray[np.intp]:
        """The characters at which about so many passages start, rising from 0."""


class RollUp(Component):
    """Joins the answers for P passages into those for their B documents."""

    @abstractmethod
    def forward(
        self, passages: Tensor, lengths: SparseMatrix, whole: Tensor | None = None
    ) -> tuple[Shares, Tensor]:
        """The documents' shares, and the passages' P x K probabilities in the light of their documents.

        `passages` are the P x K probabilities of each passage alone, in order of document and place. A topic
        that is ruled out has 0, and a passage without an answer has only zeros.
        `lengths` is B x P, with the number of words of each document's passages. A model that learned from
        whole documents also gives its B x K probabilities for these as `whole`.
        """


class Mixture(Component):
    """Finds the shares of a text that is read whole, from its words in any order."""

    @abstractmethod
    def word_table(self, model: Model, seeds: Tensor) -> Tensor | None:
        """V x K: what `forward` needs to know of each word. With None, the model's own proportions stand."""

    @abstractmethod
    def forward(self, counts: SparseMatrix, probabilities: Tensor, allowed: Tensor, table: Tensor) -> Tensor:
        """B x K proportions, which are largest at the most probable topic and 0 at one not `allowed`."""


class Tagger(Component):
    """Decides which topics a document deals with."""

    @abstractmethod
    def forward(self, shares: Shares, seed_counts: Tensor, lengths: Tensor) -> Tensor:
        """B x S flags for the first S topics: the seeded ones, or all where there are no seeds.

        `seed_counts` is B x S: the summed weights of a topic's seeds. `lengths` counts known words.
        """
