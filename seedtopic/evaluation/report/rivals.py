"""Which topics compete for the same documents."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from seedtopic.core.assignments import Assignments

_LEAST_SHARE_OF_WORDS = 0.1
_LEAST_SHARE_OF_DOCUMENTS = 0.01
_MOST_RIVALS = 3


def runners_up(proportions: NDArray[np.float32], main: NDArray[np.intp]) -> NDArray[np.intp]:
    """Each document's largest topic but its main one, or -1 if that has under a tenth of its words."""
    others = proportions.copy()
    others[np.arange(len(main)), main] = 0
    return np.where(others.max(axis=1) >= _LEAST_SHARE_OF_WORDS, others.argmax(axis=1), -1)


def second_places(assignments: Assignments) -> NDArray[np.intp]:
    """Topics x topics: in how many of the first one's documents the second is the runner-up."""
    main, topics = assignments.positions(), len(assignments.topic_names)
    second = runners_up(assignments.proportions, main)
    is_contested = (main >= 0) & (second >= 0)
    pairs = np.bincount(main[is_contested] * topics + second[is_contested], minlength=topics**2)
    return pairs.reshape(topics, topics)


def rivals(seconds: NDArray[np.intp], sizes: Sequence[int]) -> list[dict[int, int]]:
    """For each topic, its commonest runners-up, with the number of its documents in which each is second."""
    return [
        {
            int(rival): int(times[rival])
            for rival in np.argsort(-times, kind="stable")[:_MOST_RIVALS]
            if times[rival] >= max(2, _LEAST_SHARE_OF_DOCUMENTS * size)
        }
        for times, size in zip(seconds, sizes, strict=True)
    ]
