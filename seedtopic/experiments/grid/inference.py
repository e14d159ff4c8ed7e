"""Intervals and tests over random states."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

import numpy as np

CONFIDENCE = 0.95
# Differences that vary by less than this share of their size vary by rounding alone.
_ROUNDING = 1e-9


def margin(values: Sequence[float]) -> float | None:
    """Half the width of Student's interval for the mean."""
    from scipy.stats import t  # slow to import

    if len(values) < 2:
        return None
    return float(t.ppf((1 + CONFIDENCE) / 2, len(values) - 1)) * stdev(values) / math.sqrt(len(values))


def paired_p(differences: Sequence[float]) -> float | None:
    """Two-sided, by the paired t-test. Differences that never vary are one observation, and have none."""
    from scipy.stats import ttest_1samp

    if len(differences) < 2 or stdev(differences) <= _ROUNDING * abs(fmean(differences)):
        return None
    return float(ttest_1samp(differences, 0).pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) adjustment, which bounds the chance of any false finding among them all."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(scaled).clip(max=1)
    return adjusted.tolist()
