"""The kinds that the trainer is made of."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from seedtopic.core.kinds.base import Component

Update = Callable[[float], None]
"""Takes one step at this learning rate."""


@dataclass(frozen=True)
class StatefulUpdate:
    """An update with all the tensors that it changes in place, beside the parameters. Checkpoints need it."""

    update: Update
    state: list[Tensor]

    def __call__(self, rate: float) -> None:
        self.update(rate)


class Optimizer(Component):
    """Ours call torch's functional optimizers, because its optimizer classes take over a second to load."""

    @abstractmethod
    def forward(self, parameters: list[Tensor], gradients: list[Tensor]) -> Update:
        """The update for parameters that share a rate. Their gradients are filled in before each call."""


class Schedule(Component):
    """A factor that changes over the run, for a learning rate or a loss weight."""

    @abstractmethod
    def forward(self, progress: float) -> float:
        """The factor when this share of the steps, from 0 to 1, is done."""
