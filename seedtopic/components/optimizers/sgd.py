from pydantic import NonNegativeFloat
from torch import Tensor
from torch.optim.sgd import sgd

from seedtopic.core.kinds import Optimizer
from seedtopic.core.kinds.training import StatefulUpdate, Update
from seedtopic.registry import register
from seedtopic.registry.arguments import BelowOne


@register("optimizer", "Sgd")
class Sgd(Optimizer):
    """Stochastic gradient descent with momentum."""

    def __init__(self, momentum: BelowOne = 0.9, weight_decay: NonNegativeFloat = 0.0) -> None:
        super().__init__()
        self.momentum = momentum
        self.weight_decay = weight_decay

    def forward(self, parameters: list[Tensor], gradients: list[Tensor]) -> Update:
        velocities = [parameter.new_zeros(parameter.shape) for parameter in parameters]
        return StatefulUpdate(
            lambda rate: sgd(
                parameters,
                gradients,
                [*velocities],
                lr=rate,
                momentum=self.momentum,
                weight_decay=self.weight_decay,
                dampening=0,
                nesterov=False,
                maximize=False,
            ),
            velocities,
        )
