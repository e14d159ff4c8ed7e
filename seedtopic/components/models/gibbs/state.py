"""The arrays that a sweep works on. K is the number of topics."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Integers = NDArray[np.int32]


class Chain(NamedTuple):
    """Plain LDA: p(k) ~ (n_dk + alpha_k) * (n_wk + beta) / (n_k + V * beta)."""

    words: Integers
    offsets: NDArray[np.int64]
    topics: Integers
    """Each token's topic. That of a token from a seed distribution has K added."""
    word_weights: Floats
    """What a token of each word adds to a count."""
    document_counts: Doubles
    word_counts: Floats
    """Words x K, in tokens. The word's weight is applied on reading, which keeps float32 exact."""
    topic_counts: Doubles
    alphas: Doubles
    """Groups x K"""
    groups: Integers
    """Each document's row of `alphas`."""
    beta: float


class SeedMixture(NamedTuple):
    """A topic emits a token from its regular distribution, or from a second one over its seeds alone."""

    rows: Integers
    """Each word's row in the next two tables, or -1 if it is nobody's seed."""
    is_seed: NDArray[np.bool_]
    word_counts: Doubles
    topic_counts: Doubles
    sizes: Doubles
    """The number of seeds of each topic."""
    beta: float
    share: float
    """The fixed chance of the seed distribution. If it is negative, that is learned under Beta(*gamma)."""
    gamma: tuple[float, float]


class WordFactors(NamedTuple):
    """A factor on the topics of some words: fixed, or the potential of their must-links."""

    rows: Integers
    """Each word's row of `logs`, or -1."""
    logs: Doubles
    offsets: Integers
    neighbours: Integers
    """For each row, the rows that must-links join it to."""
    floor: float
    frequencies: Doubles
    """Each word's count in the corpus for the normalised potential, or else 0."""


class DocumentPairs(NamedTuple):
    """The relational factor: each linked pair, and each sampled non-link, from both of its ends."""

    offsets: Integers
    others: Integers
    signs: Doubles
    """1 for a link, and -1 for a non-link."""
    coefficients: Doubles
    """eta for each topic, and then the intercept."""


class CategoryChain(NamedTuple):
    """The seed-guided topic model, with C categories and T general topics."""

    words: Integers
    offsets: NDArray[np.int64]
    topics: Integers
    """Each token's general topic, or T for a token of its document's category."""
    categories: Integers
    word_counts: Floats
    """Words x (T + C): the general topics, and then the categories."""
    totals: Doubles
    category_topics: Doubles
    """C x T: the general tokens in each category's documents."""
    relevance: Floats
    """Words x C"""
    rho: float
    alpha0: float
    alpha1: float
    beta: float
