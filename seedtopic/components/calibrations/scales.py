import math

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from seedtopic.core.kinds import Calibration
from seedtopic.core.problem import Problem, Shape
from seedtopic.registry import register


@register("calibration", "FixedScale")
class FixedScale(Calibration):
    """Multiply all scores by `base + per_topic * log K`: more rivals call for a larger lead."""

    scale: Tensor

    def __init__(self, base: PositiveFloat = 2.3, per_topic: NonNegativeFloat = 1.6) -> None:
        super().__init__()
        self.base = base
        self.per_topic = per_topic

    def allocate(self, shape: Shape) -> None:
        self.register_buffer("scale", torch.ones(()))

    def fit(self, problem: Problem, sharpness: float) -> None:
        self.scale.fill_(sharpness * (self.base + self.per_topic * math.log(problem.shape.topics)))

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
        base: PositiveFloat = 2.3,
        per_topic: NonNegativeFloat = 1.6,
        typical_lead: PositiveFloat = 0.6,
        floor: PositiveFloat = 0.08,
    ) -> None:
        super().__init__(base, per_topic)
        self.typical_lead = typical_lead
        self.floor = floor

    def forward(self, scores: Tensor) -> Tensor:
        lead = scores.amax(1, keepdim=True) - scores.mean(1, keepdim=True)
        return scores * (self.scale / (lead / self.typical_lead + self.floor).sqrt())
