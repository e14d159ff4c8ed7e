"""95% intervals for a ratio of two totals, from a stratified random sample. They trust no model."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

Floats = NDArray[np.float64]
_TAIL = 0.025
_UNSEEN = 0.5
"""The part of a document that stands for what a sample missed. It is a half in Jeffreys' interval too."""


class Estimate(NamedTuple):
    value: float | None
    """None where the sample holds no document to measure it on."""
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Design:
    """How a sample was drawn."""

    strata: NDArray[np.intp]
    """The stratum of each sampled document, from 0. None of them is empty."""
    sizes: NDArray[np.intp]
    """The number of documents in each stratum."""
    unreached: int = 0
    """The documents in further strata, of which none was sampled."""

    @cached_property
    def drawn(self) -> NDArray[np.intp]:
        return np.bincount(self.strata)

    @cached_property
    def weights(self) -> Floats:
        """The number of documents that each sampled one stands for."""
        return (self.sizes / self.drawn)[self.strata]

    def ratio(
        self,
        hits: NDArray[np.number | np.bool_],
        base: NDArray[np.bool_],
        unknown: NDArray[np.bool_],
        *,
        base_is_seen: bool = False,
    ) -> Estimate:
        """The share of hits among the documents in `base`. A hit may be a fraction.

        The interval is that of a beta distribution with the estimate's mean and variance, after Korn and
        Graubard (1998). For each end, part of one more document counts against the estimate, in the stratum
        where it counts most. With `base_is_seen`, only strata that show the base can hold any of it.
        The `unknown` and the unreached documents count as misses for one end, and as hits for the other.
        """
        base, found = base & ~unknown, hits.astype(float)
        total, lost = self.weights @ base, self.weights @ unknown + self.unreached
        if not total:
            return Estimate(None, 0.0, 1.0)
        value = float(np.clip(self.weights @ (found * base) / total, 0, 1))
        variance = self._variance(self.weights * base * (found - value) / total)
        in_base = np.bincount(self.strata, base)
        # What one document weighs in each stratum, beyond itself. In a census, nothing can be missed.
        stakes = (self.sizes / self.drawn - 1) / total * (in_base > 0 if base_is_seen else 1)
        rates = np.where(in_base > 0, np.bincount(self.strata, found * base) / in_base.clip(1), value)
        low = _lower_end(value, variance, stakes, rates)
        high = 1 - _lower_end(1 - value, variance, stakes, 1 - rates)
        seen = total / (total + lost)
        return Estimate(value, min(value, float(low * seen)), max(value, float(high * seen + (1 - seen))))

    def _variance(self, terms: Floats) -> float:
        """Of the terms' sum. A stratum with one document is measured against the whole sample's mean of 0."""
        sums, squares = np.bincount(self.strata, terms), np.bincount(self.strata, terms**2)
        spread = (self.drawn * squares - sums**2) / (self.drawn - 1).clip(1)
        return float(np.where(self.drawn > 1, spread, squares).clip(0) @ (1 - self.drawn / self.sizes))


def _lower_end(value: float, variance: float, stakes: Floats, rates: Floats) -> float:
    """One more miss in a stratum would cost its stake times its rate of hits."""
    whole = 1 + _UNSEEN * stakes.max()
    cost = (stakes * rates.clip(value)).max() / whole
    mean = float(value - _UNSEEN * cost)
    variance = (variance + _UNSEEN * cost**2) / whole**2
    if variance < 1e-18 or not 0 < mean < 1:
        return max(mean, 0.0)
    size = mean * (1 - mean) / variance
    return float(betaincinv(mean * size, (1 - mean) * size, _TAIL))
