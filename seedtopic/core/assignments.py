"""Each document's topic, or the reason that it has none."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from seedtopic.core.text.tokenizer import as_strings


class Status(IntEnum):
    OK = 0
    EMPTY = 1
    NO_KNOWN_WORDS = 2
    NO_MATCH = 3

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True, eq=False)
class Assignments:
    topic_names: list[str]
    proportions: NDArray[np.float32]
    """Documents x topics. A document without a topic has equal proportions."""
    status: NDArray[np.integer]

    def topics(self) -> NDArray[np.object_]:
        """Each document's topic name, or the empty string."""
        names = np.array([*self.topic_names, ""], dtype=object)
        return names[np.where(self.status == Status.OK, self.proportions.argmax(axis=1), -1)]

    def table(self, ids: Sequence[str]) -> pa.Table:
        """The rows of documents.csv. A document without a topic has only its id and status."""
        unsorted = self.status != Status.OK

        def shares(values: NDArray[np.float32]) -> pa.Array:
            return pa.array(values.astype(np.float64).round(6), mask=unsorted)

        return pa.table(
            {
                "id": as_strings(ids),
                "topic": pa.array(self.topics(), pa.string(), mask=unsorted),
                "confidence": shares(self.proportions.max(axis=1)),
                "status": as_strings([status.label for status in Status]).take(self.status),
                **{
                    f"p_{name}": shares(p)
                    for name, p in zip(self.topic_names, self.proportions.T, strict=True)
                },
            }
        )
