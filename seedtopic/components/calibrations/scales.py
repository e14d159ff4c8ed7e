import math

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from seedtopic.components.refinements.evidence import SeedEvidence
from seedtopic.core.kinds import Calibration, Refined
from seedtopic.core.problem import Problem, Shape
from seedtopic.registry import register
from seedtopic.registry.arguments import BelowOne


@register("calibration", "FixedScale")
class FixedScale(Calibration):
    """Multiply all scores by `base + per_topic * log K`: more rivals call for a larger lead.

    The factor shrinks by `outside` times the share of documents in free topics. It is also multiplied by
    the seeds' agreement to the power `agreement`. That is the share of a topic's holders which the other
    words would also give to it, as a mean over the topics.
    """

    scale: Tensor

    def __init__(
        self,
        base: PositiveFloat = 2.4,
        per_topic: NonNegativeFloat = 1.65,
        outside: BelowOne = 0.3,
        agreement: NonNegativeFloat = 0.5,
    ) -> None:
        super().__init__()
        self.base = base
        self.per_topic = per_topic
        self.outside = outside
        self.agreement = agreement

    def allocate(self, shape: Shape) -> None:
        self.register_buffer("scale", torch.ones(()))

    def fit(self, problem: Problem, refined: Refined, sharpness: float) -> None:
        agreeing, holders = SeedEvidence(problem).agreement(refined.context)
        agreement = ((agreeing + 1) / (holders + 1)).mean()
        outside = (refined.logits.argmax(1) >= problem.seeded_topics).float().mean()
        scale = sharpness * (self.base + self.per_topic * math.log(problem.shape.topics))
        self.scale.copy_(scale * (1 - self.outside * outside) * agreement**self.agreement)

    def forward(self, scores: Tensor) -> Tensor:
        return self.scale * scores


@register("calibration", "LeadScale")
class LeadScale(FixedScale):
    """FixedScale that doubts a large lead and trusts a small one more, as new documents have smaller leads.

    A document's lead is its best score less its mean score. Its logits are divided by
    sqrt(lead / `typical_lead` + `floor`).
    """

    def __init__(
        self,
        base: PositiveFloat = 2.4,
        per_topic: NonNegativeFloat = 1.65,
        outside: BelowOne = 0.3,
        agreement: NonNegativeFloat = 0.5,
        typical_lead: PositiveFloat = 0.6,
        floor: PositiveFloat = 0.08,
    ) -> None:
        super().__init__(base, per_topic, outside, agreement)
        self.typical_lead = typical_lead
        self.floor = floor

    def forward(self, scores: Tensor) -> Tensor:
        lead = scores.amax(1, keepdim=True) - scores.mean(1, keepdim=True)
        return scores * (self.scale / (lead / self.typical_lead + self.floor).sqrt())
