"""A score that needs no labels."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

from seedtopic.core.corpus import Corpus
from seedtopic.core.fitted import Fit
from seedtopic.core.sparse import SparseMatrix
from seedtopic.evaluation.evidence import Evidence, Metric, Scores
from seedtopic.evaluation.metrics.perplexity import split_tokens
from seedtopic.registry import register

_MOST_DOCUMENTS = 10_000
_SMOOTHING = 0.1
Flags = NDArray[np.bool_]
"""Documents x topics: whether the document is given the topic."""


@register("metric", "Clarity")
class Clarity(Metric):
    """`clarity`: a score without labels, to compare fits or seed lists for the same topics and documents.

    It is high where the two halves of a document get the same topic, and each topic has words of its own.
    """

    scores = ("clarity",)

    def forward(self, evidence: Evidence) -> Scores:
        sample, fitted = evidence.at_most(_MOST_DOCUMENTS), evidence.fitted
        if not sample.matrix.nnz:
            return {"clarity": None}
        topics = np.arange(len(fitted.seeds.topics) or len(fitted.names))
        halves = (np.equal.outer(_positions(fitted, half), topics) for half in split_tokens(sample.matrix))
        given = torch.from_numpy(np.equal.outer(sample.assignments.positions(), topics)).float()
        words = Corpus(SparseMatrix.from_scipy(sample.matrix)).tfidf.T
        return {
            "clarity": stability(*halves) * distinctness((words @ given).numpy(), words.row_sums().numpy())
        }


def stability(first: Flags, second: Flags) -> float:
    """The mean over topics of the F1 between two assignments."""
    return float((2 * (first & second).sum(axis=0) / (first.sum(axis=0) + second.sum(axis=0)).clip(1)).mean())


def distinctness(inside: NDArray[np.floating], overall: NDArray[np.floating]) -> float:
    """The mean over topics of their words' mean log lift, from words x topics weights and the corpus's."""
    shares = (overall / overall.sum())[:, None]
    smoothed = inside + _SMOOTHING * np.count_nonzero(overall) * shares
    lift = smoothed / smoothed.sum(axis=0) / shares.clip(1e-30)
    return float((xlogy(inside, lift).sum(axis=0) / inside.sum(axis=0).clip(1e-9)).mean())


def _positions(fitted: Fit, matrix: sparse.csr_array) -> NDArray[np.intp]:
    proportions = fitted.proportions(matrix)
    return np.where(proportions.any(axis=1) & (np.diff(matrix.indptr) > 0), proportions.argmax(axis=1), -1)
