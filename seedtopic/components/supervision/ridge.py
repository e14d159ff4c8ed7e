"""Refit a rough classification by ridge regression on its more confident documents."""

import math

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from seedtopic.core.sparse import SparseMatrix

TYPICAL_LEAD = 0.6
"""Of a confident document's best score over its mean."""


def logit_scale(topics: int) -> float:
    """From the regression's scores to logits. With more rivals, the same confidence needs a larger lead."""
    return 2.3 + 1.6 * math.log(topics)


def refit(features: SparseMatrix, logits: Tensor, *, keep: float, penalty: float) -> Tensor:
    """Words x topics weights that predict the best topic in `logits` from `features`."""
    topics = logits.shape[1]
    best = logits.topk(2, dim=1)
    labels, margins = best.indices[:, 0], best.values[:, 0] - best.values[:, 1]
    sizes = labels.bincount(minlength=topics)[labels]
    confident = rank_within(labels, margins) < keep * sizes
    balance = (len(labels) / topics / sizes).sqrt()
    return solve_ridge(features, one_hot(labels, topics) - 1 / topics, confident * balance, penalty)


def rank_within(groups: Tensor, scores: Tensor) -> Tensor:
    """Each item's rank in its group, from 0 for the highest score."""
    order = scores.argsort(descending=True, stable=True)
    order = order[groups[order].argsort(stable=True)]
    sizes = groups.bincount()
    return order.argsort() - (sizes.cumsum(0) - sizes)[groups]


def solve_ridge(
    features: SparseMatrix, targets: Tensor, weights: Tensor, penalty: float, steps: int = 4
) -> Tensor:
    """Minimise sum_d weights_d |features_d . B - targets_d|^2 + penalty |B|^2 by conjugate gradients."""
    weights = weights[:, None]
    diagonal = features.T.with_values(features.T.values.square()) @ weights + penalty
    residual = features.T @ (weights * targets)
    solution = torch.zeros_like(residual)
    direction = residual / diagonal
    size = (residual * direction).sum(0)
    for _ in range(steps):
        image = features.T @ (weights * (features @ direction)) + penalty * direction
        stride = size / (direction * image).sum(0).clamp_min(1e-20)
        solution += stride * direction
        residual -= stride * image
        scaled = residual / diagonal
        size, previous_size = (residual * scaled).sum(0), size
        direction = scaled + size / previous_size.clamp_min(1e-20) * direction
    return solution
