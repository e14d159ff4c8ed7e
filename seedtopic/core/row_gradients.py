"""Gradients for the few rows of a large table that a batch has read."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor

_adds_in_place = ContextVar("adds_in_place", default=False)


def has_row_gradients(table: Tensor) -> bool:
    """Off the CPU a batch reads all rows, since the host does not know which are in use."""
    return table.is_cpu and table.is_leaf and table.requires_grad and torch.is_grad_enabled()


def look_up(table: Tensor, rows: Tensor | None) -> Tensor:
    """These rows, or all. Under `backward_in_place`, a parameter's other rows cost its gradient nothing."""
    if rows is None:
        return table
    return _LookUp.apply(table, rows) if has_row_gradients(table) else table.index_select(0, rows)


def backward_in_place(loss: Tensor) -> None:
    """`loss.backward()`, where the gradients of `look_up` go straight into the `grad` that a table has."""
    token = _adds_in_place.set(True)
    try:
        loss.backward()
    finally:
        _adds_in_place.reset(token)


def table_gradient(table: Tensor, add_to: Callable[[Tensor], object]) -> Tensor | None:
    """What a backward pass returns for a table, given a function that adds its gradient to a tensor."""
    if _adds_in_place.get() and table.grad is not None:
        add_to(table.grad)
        return None
    add_to(gradient := torch.zeros_like(table))
    return gradient


class _LookUp(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, rows: Tensor) -> Tensor:
        ctx.table, ctx.rows = table, rows
        return table.index_select(0, rows)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, None]:
        return table_gradient(ctx.table, lambda total: total.index_add_(0, ctx.rows, gradient)), None
