"""Distances between distributions, row by row, from their logits."""

from torch import Tensor


def symmetric_divergence(logits: Tensor, other_logits: Tensor) -> Tensor:
    """KL(a || b) + KL(b || a)."""
    log_a, log_b = logits.log_softmax(-1), other_logits.log_softmax(-1)
    return ((log_a.exp() - log_b.exp()) * (log_a - log_b)).sum(-1)


def squared_distance(logits: Tensor, other_logits: Tensor) -> Tensor:
    return (logits.softmax(1) - other_logits.softmax(1)).square().sum(1)
