import math
from typing import Annotated

from pydantic import Field, NonNegativeFloat

from seedtopic.core.kinds import Schedule
from seedtopic.registry import register


@register("schedule", "LinearRamp")
class LinearRamp(Schedule):
    """A straight line from `start` to `end`, which it reaches when the share `until` is done."""

    def __init__(
        self,
        start: NonNegativeFloat = 1.0,
        end: NonNegativeFloat = 0.0,
        until: Annotated[float, Field(gt=0, le=1)] = 1.0,
    ) -> None:
        super().__init__()
        self.start = start
        self.end = end
        self.until = until

    def forward(self, progress: float) -> float:
        return self.start + (self.end - self.start) * self.ease(min(progress / self.until, 1))

    def ease(self, share: float) -> float:
        return share


@register("schedule", "CosineRamp")
class CosineRamp(LinearRamp):
    """Half a cosine wave from `start` to `end`, which it reaches when the share `until` is done."""

    def ease(self, share: float) -> float:
        return (1 - math.cos(math.pi * share)) / 2
