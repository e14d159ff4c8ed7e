"""A linear layer's three products through oneDNN, which ships with torch.

torch gives float32 products to MKL, which runs at half the speed on AMD's CPUs.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_HAS_ONEDNN = hasattr(torch.ops.mkldnn, "_linear_pointwise")
# Below these, a call to oneDNN costs more than it saves.
_FEWEST_WEIGHTS, _FEWEST_MULTIPLICATIONS = 2048, 1_000_000


def fast_linear(input: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`functional.linear`, with its gradients."""
    fits = _HAS_ONEDNN and input.is_cpu and input.ndim == 2 and input.dtype == torch.float32
    if fits and weight.numel() >= max(_FEWEST_WEIGHTS, _FEWEST_MULTIPLICATIONS / max(len(input), 1)):
        padded = _padded(input)
        output = _Linear.apply(padded, weight, bias)
        return output if padded is input else output[: len(input)]
    return functional.linear(input, weight, bias)


def _times_transposed(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(left, right, bias, "none", [], "")


def _padded(rows: Tensor) -> Tensor:
    """With up to a sixteenth more rows, of zeros: oneDNN compiles a kernel for each shape that it meets."""
    missing = -len(rows) % 2 ** max(len(rows).bit_length() - 5, 0)
    return torch.cat([rows, rows.new_zeros(missing, rows.shape[1])]) if missing else rows


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, input: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(input, weight)
        return _times_transposed(input, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        input, weight = ctx.saved_tensors
        of_input = _times_transposed(gradient, weight.T) if ctx.needs_input_grad[0] else None
        return of_input, _times_transposed(gradient.T, input.T), gradient.sum(0)
