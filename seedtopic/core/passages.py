"""Counts that remember their texts, for the components that read more than a bag of words."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from seedtopic.core.sparse import SparseMatrix


@dataclass(frozen=True, eq=False)
class Passages(SparseMatrix):
    """A model gets these in place of plain counts if one of its components `uses` "texts"."""

    texts: Sequence[str]

    @classmethod
    def of(cls, counts: SparseMatrix, texts: Sequence[str]) -> "Passages":
        return cls(counts.pattern, counts.values, texts)

    def take(self, rows: Tensor, entries: int | None = None) -> "Passages":
        return self.of(super().take(rows, entries), [self.texts[row] for row in rows.tolist()])
