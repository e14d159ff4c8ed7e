from typing import Any

import torch
from pydantic import PositiveFloat
from torch import Tensor
from torch.nn.functional import normalize

from seedtopic.components.embedders.sentences import SentenceEmbedder
from seedtopic.components.scorers.ridge import class_targets
from seedtopic.core.kinds import Embedder, Refined, Scorer
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register
from seedtopic.registry.arguments import Share


@register("scorer", "VectorScorer")
class VectorScorer(Scorer):
    """The scorer `words`, with the `share` of its scores from a ridge regression on an `embedder`'s vectors.

    That has its own `penalty`, and `balance` and `smallest` as in RidgeScorer.
    """

    training_only = ("embedder",)
    adopted = ("settled",)
    centre: Tensor
    weights: Tensor

    def __init__(
        self,
        words: Scorer,
        embedder: Embedder | None = None,
        share: Share = 0.4,
        penalty: PositiveFloat = 3.0,
        balance: Share = 0.5,
        smallest: Share = 0.2,
    ) -> None:
        super().__init__(words.calibration)
        self.words = words
        self.settle = (embedder or SentenceEmbedder()).fit
        self.settled: Embedder | None = None
        self.share = share
        self.penalty = penalty
        self.balance = balance
        self.smallest = smallest
        self.uses = (embedder or SentenceEmbedder).uses

    def allocate(self, shape: Shape) -> None:
        self.words.allocate(shape)
        if self.settled:
            self.uses = self.settled.uses
            self.settled.allocate(shape)
            self.register_buffer("centre", torch.zeros(self.settled.width))
            self.register_buffer("weights", torch.zeros(self.settled.width, shape.topics))

    def fit(self, problem: Problem, refined: Refined, trusted: Tensor, penalty: float) -> None:
        self.words.fit(problem, refined, trusted, penalty)
        self.settled, vectors = self.settle(problem)
        self.register_buffer("centre", vectors.documents.mean(0))
        features = normalize(vectors.documents - self.centre)
        targets, weights = class_targets(refined.logits, self.balance, self.smallest)
        weighted = features * (trusted * weights)[:, None]
        gram = weighted.T @ features + self.penalty * torch.eye(len(self.centre), device=features.device)
        self.register_buffer("weights", torch.linalg.solve(gram, weighted.T @ targets))

    def scores(self, counts: SparseMatrix, **inputs: Any) -> Tensor:
        assert self.settled is not None
        features = normalize(self.settled(counts, **inputs) - self.centre)
        # In float32, a product rounds differently by the size of its batch.
        return self.words.scores(counts).lerp((features.double() @ self.weights.double()).float(), self.share)
