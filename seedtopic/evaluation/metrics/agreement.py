"""A score that needs no labels."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.fitted import FittedTopics
from seedtopic.evaluation.evidence import Evidence, Metric, Scores
from seedtopic.evaluation.metrics.perplexity import split_tokens
from seedtopic.registry import register

_MOST_DOCUMENTS = 10_000
Flags = NDArray[np.bool_]


@register("metric", "Agreement")
class Agreement(Metric):
    """`agreement`, from 0 to 1: a score without labels, to compare fits or seed lists on one corpus.

    It is high where the model finds each topic's seeded documents with all seeds hidden from it, and
    gives the two halves of a document the same topic.
    """

    def forward(self, evidence: Evidence) -> Scores:
        fitted, matrix = evidence.fitted, evidence.at_most(_MOST_DOCUMENTS).matrix
        holds = matrix @ (fitted.seeds.weights(fitted.vocabulary) > 0) > 0
        if not holds.any():
            return {"agreement": None}
        context = sparse.csr_array(matrix.multiply(~fitted.seed_words))
        context.eliminate_zeros()
        return {
            "agreement": agreement(
                holds, *(_given(fitted, part) for part in (context, *split_tokens(matrix)))
            )
        }


def agreement(holds: Flags, without_seeds: Flags, first_half: Flags, second_half: Flags) -> float:
    """Documents x seeded topics: whether it holds a seed of the topic, then whether it is given the topic."""
    spread = holds.std(axis=0) * without_seeds.std(axis=0)
    covariance = (holds & without_seeds).mean(axis=0) - holds.mean(axis=0) * without_seeds.mean(axis=0)
    correlation = max(0, (covariance / spread.clip(1e-12)).mean())
    seeded = holds.any(axis=1)
    return float(
        np.sqrt(correlation * _f1(holds[seeded], without_seeds[seeded])) * _f1(first_half, second_half)
    )


def _f1(one: Flags, other: Flags) -> float:
    return float((2 * (one & other).sum(axis=0) / (one.sum(axis=0) + other.sum(axis=0)).clip(1)).mean())


def _given(fitted: FittedTopics, matrix: sparse.csr_array) -> Flags:
    proportions = fitted.proportions(matrix)
    answered = proportions.any(axis=1) & (np.diff(matrix.indptr) > 0)
    return np.equal.outer(
        np.where(answered, proportions.argmax(axis=1), -1), np.arange(len(fitted.seeds.topics))
    )
