from pydantic import NonNegativeFloat
from torch import Tensor
from torch.nn.functional import normalize, pad

from seedtopic.components.refinements.evidence import SeedEvidence
from seedtopic.core.kinds import Vectors, View
from seedtopic.core.problem import Problem
from seedtopic.registry import register


@register("view", "VectorView")
class VectorView(View):
    """Pull a document towards the topics whose seeds, and whose documents, have vectors like its own.

    `seed_pull` multiplies the first cosine, in standard deviations, and `centre_pull` the second. A free
    topic has no seeds, so its first is taken to be `threshold` times that of the mean document with a seed.
    """

    def __init__(
        self,
        seed_pull: NonNegativeFloat = 1.5,
        centre_pull: NonNegativeFloat = 4.0,
        threshold: NonNegativeFloat = 0.6,
    ) -> None:
        super().__init__()
        self.seed_pull = seed_pull
        self.centre_pull = centre_pull
        self.threshold = threshold

    def prepare(self, problem: Problem, vectors: Vectors) -> None:
        self.documents = normalize(vectors.documents - vectors.documents.mean(0))
        cosines = self.documents @ normalize(vectors.topics).T
        self.nearness = cosines / cosines.std(correction=0).clamp_min(1e-9)
        holds = SeedEvidence(problem).holds[:, : problem.seeded_topics]
        self.nearness -= self.threshold * (self.nearness * holds).sum() / holds.sum().clamp_min(1)

    def forward(self, beliefs: Tensor) -> Tensor:
        centres = normalize(self.documents.T @ beliefs, dim=0)
        nearness = pad(self.nearness, (0, beliefs.shape[1] - self.nearness.shape[1]))
        return self.seed_pull * nearness + self.centre_pull * self.documents @ centres
