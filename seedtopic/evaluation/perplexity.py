"""Perplexity by document completion."""

import numpy as np
import torch
from scipy import sparse

from seedtopic.core.fitted import FittedTopics
from seedtopic.core.sparse import SparseMatrix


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


@torch.no_grad()
def perplexity(fitted: FittedTopics, counts: sparse.csr_array) -> float | None:
    """Infer proportions from half of each document's known tokens, and score the other half."""
    seen, hidden = split_tokens(counts)
    if not hidden.nnz:
        return None
    proportions = fitted.proportions(seen)
    proportions[~proportions.any(axis=1)] = 1 / len(fitted.names)
    topic_words = fitted.model.topic_words().cpu()
    likelihoods = SparseMatrix.from_scipy(hidden).sampled_product(torch.from_numpy(proportions), topic_words)
    return float(np.exp(-np.average(likelihoods.double().log().numpy(), weights=hidden.data)))
