"""How well a topic's top words belong together, and how far topics differ."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse


def npmi(counts: sparse.csr_array, topics: Sequence[Sequence[int]]) -> float | None:
    """Mean over topics of the mean NPMI over pairs of their words, by the share of documents.

    A pair that never meets scores -1, and one that is in every document scores 1.
    """
    presence = sparse.csc_array(counts > 0, dtype=np.float64)
    means = []
    for words in topics:
        if len(words) < 2:
            continue
        columns = presence[:, list(words)]
        shares = (columns.T @ columns).toarray() / counts.shape[0]
        first, second = np.triu_indices(len(words), k=1)
        joint = shares[first, second]
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = np.log(joint / (shares[first, first] * shares[second, second])) / -np.log(joint)
        means.append(np.select([joint == 0, joint == 1], [-1, 1], scores).mean())
    return float(np.mean(means)) if means else None


def diversity(topics: Sequence[Sequence[int]]) -> float:
    """The share of distinct words among all the topics' top words."""
    return len({word for words in topics for word in words}) / sum(map(len, topics))
