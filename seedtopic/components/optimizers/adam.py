import torch
from pydantic import NonNegativeFloat
from torch import Tensor
from torch.optim.adam import adam

from seedtopic.core.kinds import Optimizer
from seedtopic.core.kinds.training import StatefulUpdate, Update
from seedtopic.registry import register
from seedtopic.registry.arguments import BelowOne


@register("optimizer", "Adam")
class Adam(Optimizer):
    """Adam (Kingma and Ba 2015). With `decoupled`, weight decay is AdamW's."""

    def __init__(
        self,
        beta1: BelowOne = 0.9,
        beta2: BelowOne = 0.999,
        weight_decay: NonNegativeFloat = 0.0,
        decoupled: bool = False,
    ) -> None:
        super().__init__()
        self.betas = beta1, beta2
        self.weight_decay = weight_decay
        self.decoupled = decoupled

    def forward(self, parameters: list[Tensor], gradients: list[Tensor]) -> Update:
        means, squares = ([torch.zeros_like(parameter) for parameter in parameters] for _ in range(2))
        steps = [parameter.new_zeros(()) for parameter in parameters]
        return StatefulUpdate(
            lambda rate: adam(
                *(parameters, gradients, means, squares, [], steps),
                lr=rate,
                beta1=self.betas[0],
                beta2=self.betas[1],
                eps=1e-8,
                weight_decay=self.weight_decay,
                decoupled_weight_decay=self.decoupled,
                amsgrad=False,
                maximize=False,
                fused=True,
            ),
            [*means, *squares, *steps],
        )
