"""Lay out shares for the page. The template draws them, so that they follow its colours and width."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from seedtopic.evaluation.shares.tables import GroupShares

_MOST_GROUPS, _MOST_POINTS, _FEWEST_POINTS = 40, 2000, 4
_MOST_HEADROOM = 1.6


@dataclass(frozen=True)
class Charts:
    groups: list[int]
    """Those whose figures are shown: all, or else the largest."""
    along: list[float]
    """For a line, where each group lies, from 0 to 100. It is empty where bars suit the groups."""
    tops: list[float]
    """For each topic, the share at the end of its scale."""


def share_charts(shares: GroupShares) -> Charts:
    groups, (share, _, high) = shares.groups, shares.estimates
    shown = np.sort(np.argsort(-groups.sizes, kind="stable")[:_MOST_GROUPS]).tolist()
    places = np.array(
        [place.toordinal() if isinstance(place, date) else place for place in groups.places or ()]
    )
    along = []
    if _FEWEST_POINTS <= len(places) <= _MOST_POINTS and np.ptp(places):
        along = (100 * (places - places[0]) / np.ptp(places)).tolist()
    drawn = slice(None) if along else shown
    # The wide intervals of small groups must not flatten the shares.
    tops = np.minimum(high[drawn].max(axis=0), _MOST_HEADROOM * share[drawn].max(axis=0))
    if len(groups.names) == 1:  # the topics are then compared with each other
        tops[:] = tops.max()
    return Charts(shown, along, (np.ceil(20 * tops).clip(1, 20) / 20).tolist())
