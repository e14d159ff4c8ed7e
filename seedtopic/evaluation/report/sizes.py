"""The sizes behind a fit's report. Those of two sets of documents add up to those of both."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seedtopic.core.assignments import Status
from seedtopic.evaluation.evidence import Evidence
from seedtopic.evaluation.report.rivals import second_places

_CONFIDENT = 0.8


class Sizes(NamedTuple):
    documents: Counter[str]
    confident: int
    passages: int
    """If the model learned from passages, their number. The two below then count passages."""
    learned: Counter[str]
    seconds: NDArray[np.intp]
    """Topics x topics: how often the second is the runner-up to the first."""

    @classmethod
    def of(cls, evidence: Evidence) -> "Sizes":
        answers, learned = evidence.assignments, evidence.as_learned.assignments
        is_confident = (answers.probabilities.max(axis=1) >= _CONFIDENT) & (answers.status == Status.OK)
        passages = 0 if learned is answers else len(learned)
        return cls(
            answers.sizes(), int(is_confident.sum()), passages, learned.sizes(), second_places(learned)
        )
