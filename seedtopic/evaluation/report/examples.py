"""Choose the documents that the report quotes."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from seedtopic.core.assignments import Assignments

_MOST_CONSIDERED, _MOST_COMPARED = 20_000, 200
_COPY_OVERLAP, _THREAD_OVERLAP = 0.8, 0.25
_VARIED_PART = 10


def example_rows(
    assignments: Assignments, rows: NDArray[np.intp], count: int
) -> tuple[list[int], list[int], list[int]]:
    """The surest of these documents, the least sure, and some from between. None repeats another."""
    matrix, rows = assignments.counts.matrix, rows[:: 1 + len(rows) // _MOST_CONSIDERED]
    if len(rows) > 20 * count > 0:
        lengths = matrix.indptr[rows + 1] - matrix.indptr[rows]
        shortest, longest = np.quantile(lengths, [0.2, 0.7], method="nearest")
        rows = rows[(lengths >= shortest) & (lengths <= longest)]
    ranked = rows[np.argsort(-assignments.probabilities[rows].max(axis=1), kind="stable")]
    is_known = assignments.fit.vocabulary.columns_of(assignments.counts) >= 0

    def words_of(row: int) -> set[int]:
        words = matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
        return set(words[is_known[words]].tolist())

    seen: list[set[int]] = []
    typical = _distinct(words_of, ranked, min(count, (len(rows) + 1) // 2), seen)
    borderline = _distinct(words_of, ranked[::-1], count, seen)
    return typical, borderline, _distinct(words_of, np.random.default_rng(0).permutation(ranked), count, seen)


def _distinct(
    words_of: Callable[[int], set[int]], rows: NDArray[np.intp], count: int, seen: list[set[int]]
) -> list[int]:
    """The first rows that are no copies of those `seen`. A reply that mostly quotes a post is a copy too.

    Among the first tenth, those that are not even from the same thread go first.
    """
    found: list[int] = []
    for candidates, overlap in ((rows[: len(rows) // _VARIED_PART], _THREAD_OVERLAP), (rows, _COPY_OVERLAP)):
        for row in candidates[:_MOST_COMPARED].tolist():
            if len(found) == count:
                break
            words = words_of(row)
            if words and all(len(words & other) < overlap * min(len(words), len(other)) for other in seen):
                found.append(row)
                seen.append(words)
    return found
