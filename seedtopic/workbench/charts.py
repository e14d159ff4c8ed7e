"""Lay out shares for the page. The template draws them, so that they follow its colours and width."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from seedtopic.evaluation.shares.tables import GroupShares

_MOST_GROUPS, _MOST_POINTS, _FEWEST_POINTS = 40, 2000, 4


@dataclass(frozen=True)
class Charts:
    groups: list[int]
    """Those whose figures are shown: all, or else the largest."""
    along: list[float]
    """For a line, where each group lies, from 0 to 100. It is empty where bars suit the groups."""
    top: float
    """The share at the end of the scale, which all topics have in common."""


def share_charts(shares: GroupShares) -> Charts:
    groups, estimates = shares.groups, shares.estimates
    shown = np.sort(np.argsort(-groups.sizes, kind="stable")[:_MOST_GROUPS])
    places = np.array(
        [place.toordinal() if isinstance(place, date) else place for place in groups.places or ()]
    )
    if not (_FEWEST_POINTS <= len(places) <= _MOST_POINTS and np.ptp(places)):
        return Charts(shown.tolist(), [], max(float(estimates.high[shown].max()), 0.01))
    along = 100 * (places - places[0]) / np.ptp(places)
    # The wide interval of one small group must not flatten the lines.
    top = max(estimates.share[: len(places)].max(), np.median(estimates.high, axis=0).max(), 0.01)
    return Charts(shown.tolist(), along.tolist(), min(float(np.ceil(10 * top) / 10), 1))
