"""A 95% interval for the mean of shares, from the documents that one happens to have."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from seedtopic.core.sparse import membership

Floats = NDArray[np.float64]
_TAIL = 0.025


class Estimates(NamedTuple):
    """Each is groups x topics."""

    share: Floats
    low: Floats
    high: Floats


def mean_shares(shares: NDArray[np.floating], groups: NDArray[np.intp], count: int) -> Estimates:
    """From documents x topics, and each document's group among `count`.

    The documents are resampled by the Bayesian bootstrap, together with one more that stands for what a small
    group may have missed. For the lower end it has a share of 0, and for the upper end the largest that any
    document has of any topic. Where all shares are 0 or 1, this is the interval of Clopper and Pearson.
    """
    members = membership(groups, count).T
    sizes = np.bincount(groups, minlength=count)[:, None]
    sums, squares = members @ shares, members @ np.square(shares, dtype=float)
    share, largest = sums / sizes, float(shares.max())
    low = _resampled_mean(sizes + 1, sums, squares, _TAIL)
    high = _resampled_mean(sizes + 1, sums + largest, squares + largest**2, 1 - _TAIL)
    return Estimates(share, np.minimum(low, share), np.maximum(high, share))


def _resampled_mean(sizes: NDArray[np.intp], sums: Floats, squares: Floats, quantile: float) -> Floats:
    """A quantile of the beta distribution that has the bootstrap's mean and variance. Nothing is drawn."""
    mean = sums / sizes
    variance = (squares / sizes - mean**2) / (sizes + 1)
    varies = variance > 1e-18
    strength = mean * (1 - mean) / np.where(varies, variance, 1) - 1
    return np.where(varies & (mean < 1), betaincinv(mean * strength, (1 - mean) * strength, quantile), mean)
