"""The ids, columns and files that components declare. Nothing undeclared reaches a fit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seedtopic.core.dataset import Dataset
from seedtopic.errors import SeedTopicError
from seedtopic.registry.arguments import parts_of

COLUMN, FILE = "column:", "file:"
"""How a column's name and a file's path begin in `Component.uses`."""


@dataclass(frozen=True)
class Declared:
    ids: bool
    columns: list[str]
    files: list[str]

    @classmethod
    def by(cls, root: object) -> "Declared":
        """What a component and all of its parts use."""
        uses = sorted({name for part in parts_of(root) for name in getattr(part, "uses", ())})
        columns = [name.removeprefix(COLUMN) for name in uses if name.startswith(COLUMN)]
        files = [name.removeprefix(FILE) for name in uses if name.startswith(FILE)]
        return cls("ids" in uses, columns, files)

    def read_files(self) -> dict[str, bytes]:
        try:
            return {path: Path(path).read_bytes() for path in self.files}
        except OSError as error:
            raise SeedTopicError(
                f"Cannot read {error.filename}, which a component declares: {error.strerror}."
            ) from None

    def inputs(
        self, dataset: Dataset, rows: Iterable[int], files: Mapping[str, bytes] | None
    ) -> dict[str, Any]:
        """These fields of a `Problem`, for the documents in `rows`. Without `files`, they are read now."""
        rows = list(rows) if self.ids or self.columns else []
        ids = range(1, len(dataset) + 1) if dataset.ids is None else dataset.ids
        columns = {name: dataset.column(name, "A component reads") for name in self.columns}
        return {
            "ids": [str(ids[row]) for row in rows] if self.ids else None,
            "columns": {name: [cells[row] for row in rows] for name, cells in columns.items()},
            "files": self.read_files() if files is None else files,
        }
