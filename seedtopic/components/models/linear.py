"""What the models without a neural network share."""

from abc import abstractmethod

import torch
from torch import Tensor

from seedtopic.components.tallies import topic_words
from seedtopic.core.kinds import Model
from seedtopic.core.kinds.base import History
from seedtopic.core.problem import Problem, Shape


class LinearModel(Model):
    """Learns to score documents, and counts each topic's words from the result."""

    word_distributions: Tensor

    @abstractmethod
    def learn(self, problem: Problem) -> Tensor:
        """Returns the proportions of the training documents."""

    def allocate(self, shape: Shape) -> None:
        self.register_buffer("word_distributions", torch.zeros(shape))

    def fit(self, problem: Problem) -> History:
        self.word_distributions.copy_(topic_words(problem.corpus.counts, self.learn(problem)))
        return {}

    def topic_words(self) -> Tensor:
        return self.word_distributions
