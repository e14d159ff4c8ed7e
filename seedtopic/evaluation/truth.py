"""Labels and answers as tables with a column for each seeded topic, and a last one for everything else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seedtopic.core.assignments import Assignments, Status
from seedtopic.core.labels import read_label
from seedtopic.core.names import name_key
from seedtopic.errors import SeedTopicError, quoted


@dataclass(frozen=True, eq=False)
class Truth:
    """What the labels say of the documents that have one."""

    rows: NDArray[np.intp]
    shares: NDArray[np.float32]
    has_lists: bool
    """Whether any label is a list. Then `shares` say only which topics a document has."""

    @classmethod
    def of(cls, labels: Sequence[str], topics: Sequence[str]) -> "Truth":
        places = {name_key(name): place for place, name in enumerate(topics)}
        rows = np.flatnonzero([bool(label.strip()) for label in labels])
        distinct: dict[str, int] = {}
        which = [distinct.setdefault(labels[row], len(distinct)) for row in rows.tolist()]
        read = [read_label(text, places) for text in distinct]
        shares = np.zeros((len(read), len(topics) + 1), np.float32)
        for row, label in enumerate(read):
            for name, share in label.shares.items():
                shares[row, places.get(name_key(name), -1)] += share
        shares[:, -1] = (1 - shares[:, :-1].sum(axis=1)).clip(0)
        if len(rows) and not shares[:, :-1].any():
            raise SeedTopicError(
                f"No label names a topic. The labels are {quoted(distinct)}, and the "
                f"topics {quoted(topics)}. Check --label-column."
            )
        forms = {label.form for label in read}
        if {"several", "shares"} <= forms:
            raise SeedTopicError("The labels mix lists of topics with shares. Give all of them in one form.")
        return cls(rows, shares[which], "several" in forms)

    @property
    def flags(self) -> NDArray[np.bool_]:
        """Documents x seeded topics: all that a list names, or else the one with the largest share."""
        seeded = self.shares[:, :-1]
        if self.has_lists:
            return seeded > 0
        return np.equal.outer(self.shares.argmax(axis=1), np.arange(seeded.shape[1]))


def named_shares(assignments: Assignments) -> NDArray[np.float32]:
    """Documents x (named topics + 1). The last has the free topics, and all of a document without a topic."""
    named, proportions = len(assignments.fit.named_topics), assignments.proportions
    shares = np.column_stack([proportions[:, :named], proportions[:, named:].sum(axis=1)])
    shares[assignments.status != Status.OK] = np.arange(named + 1) == named
    return shares
