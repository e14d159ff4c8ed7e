"""What the models without a neural network share."""

from abc import abstractmethod

import torch
from torch import Tensor

from seedtopic.core.kinds import Model
from seedtopic.core.kinds.base import History
from seedtopic.core.layers import TfidfScorer
from seedtopic.core.problem import Problem, Shape


class LinearModel(Model):
    """Scores documents linearly in tf-idf, and counts each topic's words from the result."""

    word_distributions: Tensor

    @abstractmethod
    def make_scorer(self, problem: Problem) -> TfidfScorer: ...

    def allocate(self, shape: Shape) -> None:
        self.scorer = TfidfScorer.blank(shape)
        self.register_buffer("word_distributions", torch.zeros(shape))

    def fit(self, problem: Problem) -> History:
        self.scorer.load_state_dict(self.make_scorer(problem).state_dict())
        self.word_distributions.copy_(problem.corpus.topic_words(self.proportions(problem.corpus.counts)))
        return {}

    def topic_words(self) -> Tensor:
        return self.word_distributions
