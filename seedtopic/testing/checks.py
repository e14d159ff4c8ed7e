"""Checks that the contracts of several kinds share."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.testing import assert_close

from seedtopic.core.problem import Problem
from seedtopic.registry import from_spec, to_spec

Contracts = dict[str, tuple[type, Callable[[Any, Problem], None]]]
"""Each kind's base class, and the function that checks a component of it."""


def restored(part: Any, *sizes: Any) -> Any:
    copy = from_spec(json.loads(json.dumps(to_spec(part))))
    copy.allocate(*sizes)
    copy.load_state_dict(part.state_dict())
    return copy.eval()


def assert_gradients_reach(inputs: Mapping[str, Tensor], outputs: Iterable[Tensor]) -> None:
    """`inputs` are named as a message should speak of them."""
    loss = torch.stack([(output * torch.randn_like(output)).sum() for output in outputs]).sum()
    assert loss.requires_grad, "its output has no gradient"
    gradients = torch.autograd.grad(loss, list(inputs.values()), allow_unused=True) if inputs else ()
    for name, gradient in zip(inputs, gradients, strict=True):
        assert gradient is not None, f"{name} has no effect on its output"
        assert gradient.to_dense().isfinite().all(), f"the gradient of {name} is not finite"
        assert gradient.to_dense().any(), f"the gradient of {name} is 0 everywhere"


def trained_parameters(component: torch.nn.Module) -> dict[str, Tensor]:
    return {f"its parameter {name!r}": p for name, p in component.named_parameters() if p.requires_grad}


def assert_shape(what: str, tensor: Tensor, wanted: Sequence[int], meaning: str) -> None:
    assert tensor.shape == tuple(wanted), (
        f"{what} must be {meaning}, here {tuple(wanted)}, and not {tuple(tensor.shape)}"
    )


def assert_distributions(values: Tensor, dim: int, what: str = "its probabilities") -> None:
    assert (values >= 0).all(), f"some of {what} are negative or NaN"
    line = ("column", "row")[dim]
    assert_close(
        values.sum(dim), torch.ones_like(values.sum(dim)), msg=f"a {line} of {what} does not sum to 1"
    )
