import math
from typing import Any

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import Model
from seedtopic.core.kinds.base import History
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register

_SMALLEST_CHANCE = 1e-6
_TOLERANCE = 1e-5


@register("model", "Corex")
class Corex(Model):
    """Anchored CorEx (Gallagher et al. 2017): binary topics that explain the correlation among words.

    A seed belongs to its topics with `strength`. Each topic is on or off by itself, so the proportions
    are the topics' odds, normalised. There is no distribution over words.
    """

    weights: Tensor
    bias: Tensor
    information: Tensor

    def __init__(self, strength: PositiveFloat = 3.0, rounds: PositiveInt = 200) -> None:
        super().__init__()
        self.strength = strength
        self.rounds = rounds

    def allocate(self, shape: Shape) -> None:
        self.register_buffer("weights", torch.zeros(shape))
        self.register_buffer("bias", torch.zeros(shape.topics))
        self.register_buffer("information", torch.zeros(shape))

    def fit(self, problem: Problem) -> History:
        presence, anchors = problem.corpus.presence, (problem.seeds > 0).float()
        D, is_anchor = len(problem.corpus), anchors.any(1, keepdim=True)
        frequency = problem.corpus.document_frequency[:, None]
        overall = (frequency.double() / D).clamp(0.01 / D, 1 - 0.01 / D)
        on = torch.rand(D, problem.shape.topics, device=anchors.device)
        on = torch.where(anchors.any(0), (on + presence @ normalize(anchors, 0)) / 2, on)
        membership, sharpness = torch.rand_like(anchors, dtype=torch.float64), torch.full_like(overall, 20)
        correlations, totals = overall.new_zeros(problem.shape.topics), []
        for number in range(self.rounds):
            rate, if_on, if_off, information = _marginals(presence, on, frequency, overall)
            # A topic that means the absence of its best word is turned around.
            best = information.argmax(0, keepdim=True)
            if number > 1 and (reversed_ := (if_on < if_off).gather(0, best)).any():
                on = torch.where(reversed_, 1 - on, on)
                rate, if_on, if_off, information = _marginals(presence, on, frequency, overall)
            if number > 0:
                crowded = membership[:, correlations > 1 / D].sum(1, keepdim=True) > 1.1
                sharpness = torch.where(crowded, 1.3 * sharpness, sharpness).clamp_max(1e12)
                gaps = (information - information.amax(1, keepdim=True)) / _entropy(overall)
                membership = ((1 + sharpness * correlations.abs()) * gaps).exp()
            membership = torch.where(is_anchor, self.strength * anchors, membership)
            sides = [_linear(membership, *side, overall) for side in ((if_on, rate), (if_off, 1 - rate))]
            log_on, log_off = (presence @ weights + bias for weights, bias in sides)
            on = (log_on - log_off).sigmoid().clamp(_SMALLEST_CHANCE, 1 - _SMALLEST_CHANCE)
            correlations = torch.logaddexp(log_on, log_off).double().mean(0)
            totals.append(float(correlations.sum()))
            if len(totals) > 10 and abs(sum(totals[-5:]) - sum(totals[-10:-5])) / 5 < _TOLERANCE:
                break
        self.weights.copy_(sides[0][0] - sides[1][0])
        self.bias.copy_(sides[0][1] - sides[1][1])
        self.information.copy_(membership * information * (if_on > if_off))
        return {"total_correlation": totals}

    def proportions(self, counts: SparseMatrix) -> Tensor:
        return self.logits(counts).softmax(1)

    def logits(self, counts: SparseMatrix, **inputs: Any) -> Tensor:
        return counts.with_values(torch.ones_like(counts.values)) @ self.weights + self.bias

    def topic_words(self) -> None:
        return None

    def word_scores(self) -> Tensor:
        return self.information


def _marginals(presence: SparseMatrix, on: Tensor, frequency: Tensor, overall: Tensor) -> tuple[Tensor, ...]:
    """P(on), P(word | on), P(word | off), and the mutual information of each word and topic in bits."""
    D, rate = len(on), on.double().mean(0)
    together = (presence.T @ on).double().clamp(0.01 * rate, (D - 0.01) * rate)
    if_on, if_off = (
        together / (D * rate),
        ((frequency - together) / (D * (1 - rate))).clamp(0.01 / D, 1 - 0.01 / D),
    )
    information = _entropy(overall) - rate * _entropy(if_on) - (1 - rate) * _entropy(if_off) - 1 / (2 * D)
    return rate, if_on, if_off, information.clamp_min(0)


def _linear(membership: Tensor, chances: Tensor, rate: Tensor, overall: Tensor) -> tuple[Tensor, Tensor]:
    """The log evidence for one state of each topic, as weights on the words that are present, and a bias."""
    present, absent = (chances / overall).log(), (-chances).log1p() - (-overall).log1p()
    return (membership * (present - absent)).float(), (rate.log() + (membership * absent).sum(0)).float()


def _entropy(chance: Tensor) -> Tensor:
    return -(chance * chance.log() + (1 - chance) * (-chance).log1p()) / math.log(2)
