import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import one_hot

from seedtopic.components.layers import TfidfLayer
from seedtopic.core.kinds import Calibration, Refined, Scorer
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register
from seedtopic.registry.arguments import Share


@register("scorer", "RidgeScorer")
class RidgeScorer(Scorer):
    """A ridge regression from tf-idf to each trusted document's best topic.

    A document weighs (mean topic size / its topic's size) ^ `balance`, where no topic counts as under
    `smallest` times the mean. The solver takes `steps` steps. Where
    the regression has nothing to go on, `votes` times the refinement's votes and `seeds` times the seeds'
    weights decide.
    """

    def __init__(
        self,
        calibration: Calibration,
        balance: Share = 0.5,
        smallest: Share = 0.2,
        steps: PositiveInt = 4,
        votes: NonNegativeFloat = 0.015,
        seeds: NonNegativeFloat = 0.15,
    ) -> None:
        super().__init__(calibration)
        self.balance = balance
        self.smallest = smallest
        self.steps = steps
        self.votes = votes
        self.seeds = seeds

    def allocate(self, shape: Shape) -> None:
        super().allocate(shape)
        self.layer = TfidfLayer(shape)

    def fit(self, problem: Problem, refined: Refined, trusted: Tensor, penalty: float) -> None:
        targets, weights = class_targets(refined.logits, self.balance, self.smallest)
        solution = solve_ridge(problem.corpus.tfidf, targets, trusted * weights, penalty, self.steps)
        self.layer.fill(
            problem.corpus.idf, solution + self.votes * refined.votes + self.seeds * problem.seeds
        )

    def scores(self, counts: SparseMatrix) -> Tensor:
        return self.layer(counts)


def class_targets(logits: Tensor, balance: float, smallest: float) -> tuple[Tensor, Tensor]:
    """Each document's best topic as a centred one-hot row, and a weight that favours small topics."""
    labels, topics = logits.argmax(1), logits.shape[1]
    sizes = labels.bincount(minlength=topics)[labels].clamp_min(smallest * len(labels) / topics)
    return one_hot(labels, topics) - 1 / topics, (len(labels) / topics / sizes) ** balance


def solve_ridge(
    features: SparseMatrix, targets: Tensor, weights: Tensor, penalty: float, steps: int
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
