"""What a refit changed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seedtopic.core.assignments import Assignments

_MOST_MOVES = 3


class Move(NamedTuple):
    source: str | None
    target: str | None
    """None stands for the free topics and for no topic, since free topics are new in each fit."""
    documents: int


@dataclass(frozen=True, eq=False)
class Changes:
    moved: NDArray[np.bool_]
    moves: list[Move]
    """The commonest."""
    growth: dict[str, int]
    """Of each named topic, in documents."""


def changes_between(before: Assignments, after: Assignments) -> Changes:
    old_names, new_names = _todays_names(before, after), list(after.fit.seeds.topics)
    names: list[str | None] = [*dict.fromkeys([*new_names, *old_names]), None]

    def places(assignments: Assignments, named: list[str]) -> NDArray[np.intp]:
        unnamed = [len(names) - 1] * (len(assignments.topic_names) - len(named) + 1)
        return np.array([*map(names.index, named), *unnamed])[assignments.positions()]

    old, new = places(before, old_names), places(after, new_names)
    flows = np.bincount(old * len(names) + new, minlength=len(names) ** 2).reshape(len(names), -1)
    np.fill_diagonal(flows, 0)
    largest = np.argsort(-flows, axis=None, kind="stable")[: min(_MOST_MOVES, np.count_nonzero(flows))]
    pairs = (divmod(at, len(names)) for at in largest.tolist())
    moves = [Move(names[source], names[target], int(flows[source, target])) for source, target in pairs]
    growth = (flows.sum(axis=0) - flows.sum(axis=1)).tolist()
    return Changes(old != new, moves, dict(zip(new_names, growth, strict=False)))


def _todays_names(before: Assignments, after: Assignments) -> list[str]:
    """A topic that is gone was renamed, if a new one has its seeds."""
    old, new = before.fit.seeds.topics, after.fit.seeds.topics
    added = {tuple(seeds): name for name, seeds in new.items() if name not in old}
    return [name if name in new else added.get(tuple(seeds), name) for name, seeds in old.items()]
