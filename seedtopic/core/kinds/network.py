"""The parts of the neural model that hold its weights."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

from seedtopic.core.corpus import Texts
from seedtopic.core.kinds.base import Component, Model
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix


class Part(Component):
    def allocate(self, shape: Shape, embedding_size: int) -> None:
        """Create parameters and buffers. Called before training, and before saved values are loaded."""

    def prepare(self, problem: Problem) -> None:
        """Fill buffers from the training data."""


class Encoding(NamedTuple):
    mean: Tensor
    """B x K: the mean of the logits of theta."""
    log_variance: Tensor
    """B x K"""
    embedding: Tensor
    """B x E: the documents' places among the word embeddings."""

    def sample(self) -> Tensor:
        """B x K logits of theta, drawn from torch's random state."""
        return self.mean + (self.log_variance / 2).exp() * torch.randn_like(self.mean)


class DocumentEncoder(Part):
    """Maps documents to a logistic-normal distribution over topic proportions."""

    @abstractmethod
    def forward(self, counts: SparseMatrix, embeddings: Tensor) -> Encoding:
        """Encode B x V counts, given the V x E word embeddings."""


class WordEncoder(Part):
    """Maps a word, out of context, to topics."""

    @abstractmethod
    def forward(self, vectors: Tensor) -> Tensor:
        """U x E embeddings to U x K logits."""


class Posterior(Part):
    """Assigns each token a distribution q over topics, and sums the losses that follow from it."""

    needs_word_encoder = True

    @abstractmethod
    def forward(
        self, counts: SparseMatrix, log_theta: Tensor, log_phi: Tensor, log_beta: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For each document, `-sum_n q_n . log beta_n` and `sum_n KL(q_n || theta)`.

        `counts` is B x U, `log_theta` B x K, and `log_phi` and `log_beta` are U x K.
        """

    def assign(self, log_theta: Tensor, log_phi: Tensor) -> Tensor:
        """U x K: q for U tokens, each with its own theta. By default, proportional to phi * theta."""
        return (log_theta + log_phi).softmax(1)


class Decoder(Part):
    """Holds each topic's distribution over words."""

    is_mixture: ClassVar[bool] = True
    """False where a token has no topic. Such a decoder overrides `likelihoods`, and takes no posterior."""

    @abstractmethod
    def forward(self) -> Tensor:
        """V x K: log beta, normalised over words."""

    @abstractmethod
    def start_at(self, topic_words: Tensor) -> None:
        """Move as near as possible to these V x K distributions. Called after `prepare`."""

    def likelihoods(self, theta: Tensor, counts: SparseMatrix) -> Tensor:
        """The probability of the word of each non-zero of B x V counts. By default, theta . beta."""
        return counts.sampled_product(theta, self().exp())

    def word_scores(self) -> Tensor:
        """V x K: the decoder's own ranking of words."""
        return self().exp()


class Network(Model):
    """A model that is made of these parts, as a loss term sees it."""

    decoder: Decoder

    @abstractmethod
    def encode(self, counts: SparseMatrix, texts: Texts = None) -> Encoding:
        """Any documents, from their B x V counts."""

    @abstractmethod
    def encode_words(self, words: Tensor | None) -> Tensor:
        """U word positions, or None for all words, to U x K logits."""

    @abstractmethod
    def encode_vectors(self, vectors: Tensor) -> Tensor:
        """U x E points among the word embeddings to U x K logits."""
