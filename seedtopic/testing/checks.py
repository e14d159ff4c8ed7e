"""Checks that the contracts of several kinds share."""

import json
from collections.abc import Callable, Iterable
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


def assert_gradients_reach(inputs: Iterable[Tensor], outputs: Iterable[Tensor]) -> None:
    loss = torch.stack([(output * torch.randn_like(output)).sum() for output in outputs]).sum()
    for gradient in torch.autograd.grad(loss, list(inputs), allow_unused=True):
        assert gradient is not None, "a parameter or an input has no effect"
        assert gradient.to_dense().isfinite().all(), "a gradient is not finite"
        assert gradient.to_dense().any(), "a gradient is 0 everywhere"


def assert_distributions(values: Tensor, dim: int) -> None:
    assert (values >= 0).all(), "a probability is negative"
    assert_close(values.sum(dim), torch.ones_like(values.sum(dim)))
