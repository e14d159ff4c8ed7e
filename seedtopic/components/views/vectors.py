import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor
from torch.nn.functional import normalize, pad

from seedtopic.components.scorers.ridge import class_targets
from seedtopic.core.kinds import Vectors, View
from seedtopic.core.problem import Problem
from seedtopic.registry import register
from seedtopic.registry.arguments import Share


@register("view", "VectorView")
class VectorView(View):
    """Pull a document towards the topics whose seeds, and whose documents, have vectors like its own.

    `seed_pull` and `centre_pull` multiply those two cosines. Afterwards a ridge regression on the vectors,
    with `penalty` and RidgeScorer's kind of `balance`, gives the `share` of the scores.
    """

    def __init__(
        self,
        seed_pull: NonNegativeFloat = 5.0,
        centre_pull: NonNegativeFloat = 6.0,
        share: Share = 0.4,
        penalty: PositiveFloat = 3.0,
        balance: Share = 0.5,
    ) -> None:
        super().__init__()
        self.seed_pull = seed_pull
        self.centre_pull = centre_pull
        self.share = share
        self.penalty = penalty
        self.balance = balance

    def prepare(self, problem: Problem, vectors: Vectors) -> None:
        self.documents = normalize(vectors.documents - vectors.documents.mean(0))
        free_topics = problem.shape.topics - problem.seeded_topics
        self.nearness = pad(self.documents @ normalize(vectors.topics).T, (0, free_topics))

    def forward(self, beliefs: Tensor) -> Tensor:
        centres = normalize(self.documents.T @ beliefs, dim=0)
        return self.seed_pull * self.nearness + self.centre_pull * self.documents @ centres

    def revise(self, scores: Tensor, logits: Tensor) -> Tensor:
        targets, weights = class_targets(logits, self.balance)
        weighted = self.documents * weights[:, None]
        identity = torch.eye(self.documents.shape[1], device=scores.device)
        solution = torch.linalg.solve(
            weighted.T @ self.documents + self.penalty * identity, weighted.T @ targets
        )
        return scores.lerp(self.documents @ solution, self.share)
