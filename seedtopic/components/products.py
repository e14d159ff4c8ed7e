"""A linear layer's three products through oneDNN, which ships with torch.

torch gives float32 products to MKL, which runs at half the speed on AMD's CPUs. Where the CPU has
instructions for it, the operands are rounded to bfloat16, which nearly halves the time again. The weights and
their updates stay in float32.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_HAS_ONEDNN = hasattr(torch.ops.mkldnn, "_linear_pointwise")
_HAS_BFLOAT16 = hasattr(torch.cpu, "get_capabilities") and torch.cpu.get_capabilities().get("avx512_bf16")
_FEWEST_MULTIPLICATIONS = 4_000_000
"""With fewer, the call to oneDNN costs as much as it saves."""
_FEWEST_FOR_BFLOAT16 = 128
"""Rows, inputs and outputs. With fewer, converting costs as much as it saves."""


def fast_linear(input: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`functional.linear`, with its gradients."""
    is_large = input.ndim == 2 and len(input) * weight.numel() >= _FEWEST_MULTIPLICATIONS
    if is_large and _HAS_ONEDNN and input.is_cpu and input.dtype == torch.float32:
        return _Linear.apply(_padded(input), weight, bias)[: len(input)]
    return functional.linear(input, weight, bias)


def _times_transposed(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(left, right, bias, "none", [], "").float()


def _padded(rows: Tensor) -> Tensor:
    """With up to a sixteenth more rows, of zeros: oneDNN compiles a kernel for each shape that it meets."""
    missing = -len(rows) % 2 ** max(len(rows).bit_length() - 5, 0)
    return torch.cat([rows, rows.new_zeros(missing, rows.shape[1])]) if missing else rows


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, input: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        if _HAS_BFLOAT16 and min(*input.shape, len(weight)) >= _FEWEST_FOR_BFLOAT16:
            input, weight, bias = input.bfloat16(), weight.bfloat16(), bias.bfloat16()
        ctx.save_for_backward(input, weight)
        return _times_transposed(input, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        input, weight = ctx.saved_tensors
        rounded = gradient.to(input.dtype)
        of_input = _times_transposed(rounded, weight.T) if ctx.needs_input_grad[0] else None
        return of_input, _times_transposed(rounded.T, input.T), gradient.sum(0)
