"""How far F1 could be off, given the documents that happen to have a label."""

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
"""Documents x seeded topics"""
_DRAWS = 1000
_BLOCK = 50
_TAIL = 0.025
_UNSEEN = 0.5


def f1_intervals(truth: Flags, given: Flags) -> dict[str, tuple[float, float]]:
    """95% intervals for `f1_macro` and `f1_micro`, by the Bayesian bootstrap. The same on every call.

    Half a further document stands for what a small sample has missed: an error for the lower end, and a hit
    for the upper. In `f1_macro`, each topic gets one.
    """
    present = (truth | given).any(axis=0)
    truth, given = truth[:, present], given[:, present]
    # Documents that have the same topics and answers are drawn together.
    packed = np.ascontiguousarray(np.packbits(np.hstack([truth, given]), axis=1))
    _, first, times = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True, return_counts=True)
    outcomes = np.hstack([2 * (truth & given)[first], (truth ^ given)[first]]).astype(float)
    random = np.random.default_rng(0)
    blocks = [random.gamma(times, size=(_BLOCK, len(times))) @ outcomes for _ in range(_DRAWS // _BLOCK)]
    hits, errors = np.hsplit(np.vstack(blocks), 2)
    totals = hits.sum(axis=1, keepdims=True), errors.sum(axis=1, keepdims=True)
    return {"f1_macro": _mean_f1(hits, errors, random), "f1_micro": _mean_f1(*totals, random)}


def _mean_f1(
    hits: NDArray[np.float64], errors: NDArray[np.float64], random: np.random.Generator
) -> tuple[float, float]:
    """From draws x topics. A hit counts twice, and so does an error, as a miss and as a false alarm."""
    unseen = 2 * random.gamma(_UNSEEN, size=hits.shape)
    low, high = ((found / (hits + errors + unseen)).mean(axis=1) for found in (hits, hits + unseen))
    return float(np.quantile(low, _TAIL)), float(np.quantile(high, 1 - _TAIL))
