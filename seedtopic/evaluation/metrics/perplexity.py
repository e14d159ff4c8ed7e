"""Perplexity by document completion."""

import numpy as np
import torch
from scipy import sparse

from seedtopic.core.sparse import SparseMatrix
from seedtopic.evaluation.evidence import Evidence, Metric, Scores
from seedtopic.registry import register

_BLOCK_ROWS = 2048
_MOST_DOCUMENTS = 100_000


@register("metric", "Perplexity")
class Perplexity(Metric):
    """`perplexity`: infer proportions from half of each document's known tokens, and score the other half."""

    scores = lower_is_better = ("perplexity",)

    def forward(self, evidence: Evidence) -> Scores:
        fitted, surprise = evidence.fitted, 0.0
        seen, hidden = split_tokens(evidence.at_most(_MOST_DOCUMENTS).matrix)
        for start in range(0, seen.shape[0], _BLOCK_ROWS):
            proportions = fitted.proportions(seen[start : start + _BLOCK_ROWS])
            proportions[~proportions.any(axis=1)] = 1 / len(fitted.names)
            wanted = SparseMatrix.from_scipy(hidden[start : start + _BLOCK_ROWS], fitted.device)
            likelihoods = fitted.model.likelihoods(torch.as_tensor(proportions, device=fitted.device), wanted)
            if likelihoods is None:
                return {"perplexity": None}
            surprise -= float((likelihoods.double().clamp_min(1e-38).log() * wanted.values).sum())
        return {"perplexity": float(np.exp(surprise / hidden.data.sum(dtype=float))) if hidden.nnz else None}


def split_tokens(counts: sparse.csr_array) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Two random halves of each document's tokens, the same on every call. The first gets any odd token."""
    words = np.repeat(counts.indices, counts.data.astype(np.int64))
    rows = np.repeat(np.arange(counts.shape[0]), counts.sum(axis=1).astype(np.int64))
    words = words[np.argsort(rows + np.random.default_rng(0).random(len(rows)))]
    is_second = (np.arange(len(rows)) - np.searchsorted(rows, np.arange(counts.shape[0]))[rows]) % 2 == 1
    first, second = (
        sparse.csr_array((np.ones(half.sum(), np.float32), (rows[half], words[half])), counts.shape)
        for half in (~is_second, is_second)
    )
    return first, second
