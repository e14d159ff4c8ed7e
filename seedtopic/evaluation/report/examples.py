"""Choose the documents that the report quotes."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.assignments import Assignments

_MOST_CONSIDERED, _MOST_COMPARED = 20_000, 200
_COPY_OVERLAP = 0.8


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
    seen: list[set[int]] = []
    typical = _distinct(matrix, ranked, min(count, (len(rows) + 1) // 2), seen)
    borderline = _distinct(matrix, ranked[::-1], count, seen)
    return typical, borderline, _distinct(matrix, np.random.default_rng(0).permutation(ranked), count, seen)


def _distinct(
    matrix: sparse.csr_array, rows: NDArray[np.intp], count: int, seen: list[set[int]]
) -> list[int]:
    """The first rows that are no copies of those `seen`. A reply that mostly quotes a post is a copy too."""
    found: list[int] = []
    for row in rows[:_MOST_COMPARED].tolist():
        if len(found) == count:
            break
        words = set(matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]].tolist())
        if all(len(words & other) < _COPY_OVERLAP * min(len(words), len(other)) for other in seen):
            found.append(row)
            seen.append(words)
    return found
