"""A corpus as a grid holds it: the documents, and beside them what a fit must not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from seedtopic.core.dataset import Dataset
from seedtopic.core.declared import Declared
from seedtopic.core.files.documents import read_documents
from seedtopic.core.names import name_key
from seedtopic.errors import SeedTopicError
from seedtopic.evaluation.validation import HeldOut
from seedtopic.experiments.grid.settings import Options
from seedtopic.experiments.provenance import documents_fingerprint, fingerprint


@dataclass(frozen=True, eq=False)
class Benchmark:
    dataset: Dataset
    labels: list[str] | None
    splits: dict[str, list[int]]
    training_rows: list[int] | None
    fingerprint: str

    @classmethod
    def read(cls, path: str, reading: dict[str, Any], leave_out: Sequence[Path]) -> "Benchmark":
        documents = read_documents(path, **reading, leave_out=leave_out)
        dataset = Dataset(documents)
        mark = fingerprint([documents_fingerprint(dataset.source), documents.labels, documents.splits])
        return cls(dataset, documents.labels, documents.split_rows(), documents.training_rows(), mark)

    def with_dev(self, share: float) -> "Benchmark":
        """With this share of the training rows as `dev`, unless it has that split. The draw never changes."""
        if not share or "dev" in self.splits:
            return self
        rows = np.random.default_rng(0).permutation(self.training_rows or len(self.dataset))
        size = round(share * len(rows))
        if not 0 < size < len(rows):
            raise SeedTopicError(f"A dev_share of {share} cannot divide {len(rows):,} training documents.")
        dev, train = sorted(rows[:size].tolist()), sorted(rows[size:].tolist())
        splits = self.splits | {"train": train, "dev": dev}
        return replace(
            self, splits=splits, training_rows=train, fingerprint=fingerprint([self.fingerprint, dev])
        )

    def held_out(self) -> HeldOut | None:
        if not (rows := self.splits.get("dev")):
            return None
        return HeldOut(self.dataset.take(rows), self.labels and [self.labels[row] for row in rows])


def require_unseen_labels(options: Options, declared: Declared) -> None:
    """A fit must not see the column that scores it, under any other role."""
    if options.label_column is None:
        return
    seen = [options.text_column, *declared.columns, *([options.id_column or "id"] if declared.ids else [])]
    if name_key(options.label_column) in map(name_key, seen):
        raise SeedTopicError(
            f"The fit would read the column {options.label_column!r}, which also scores it. "
            "Give the component another column, or the grid another label_column."
        )
    if Path(options.documents or "").resolve() in (Path(file).resolve() for file in declared.files):
        raise SeedTopicError(
            "A component would read the documents' file, which holds the labels that score it. "
            "Declare the column that it needs with use_column."
        )
