"""What SeededLDA and keyATM share: topics that mix a regular distribution with one over their seeds."""

import numpy as np
from numpy.typing import NDArray

from seedtopic.components.models.gibbs.sampler import Sampling, distributions, table_rows
from seedtopic.components.models.gibbs.state import Doubles, SeedMixture


def add_mixture(
    sampling: Sampling,
    is_seed: NDArray[np.bool_],
    *,
    beta: float,
    start_share: float,
    share: float = -1.0,
    gamma: tuple[float, float] = (1.0, 1.0),
) -> None:
    """Seed tokens start in their own topics, and the share `start_share` of them in the seed distribution."""
    seeds, K = is_seed.sum(axis=1) > 0, is_seed.shape[1]
    tables = is_seed[seeds], np.zeros((seeds.sum(), K)), np.zeros(K), is_seed.sum(axis=0, dtype=np.float64)
    sampling.mixture = SeedMixture(table_rows(seeds), *tables, float(beta), float(share), gamma)
    tokens = sampling.start_at_seeds(is_seed)
    sampling.chain.topics[tokens[sampling.random.random(len(tokens)) < start_share]] += K
    sampling.count()


def mixed_distributions(sampling: Sampling) -> Doubles:
    """Words x topics, from the counts of tokens without their weights."""
    chain, mixture = sampling.chain, sampling.mixture
    assert mixture is not None
    seeded, regular = mixture.word_counts.sum(axis=0), chain.word_counts.sum(axis=0)
    learned = (seeded + mixture.gamma[0]) / (seeded + regular + sum(mixture.gamma))
    share = (mixture.sizes > 0) * (learned if mixture.share < 0 else mixture.share)
    mixed = (1 - share) * distributions(chain.word_counts + chain.beta)
    mixed[mixture.rows >= 0] += share * distributions(mixture.is_seed * (mixture.word_counts + mixture.beta))
    return mixed
