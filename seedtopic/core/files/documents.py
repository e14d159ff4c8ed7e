"""Read a file of documents, whole or in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seedtopic.core.files.columns import Column, Row
from seedtopic.core.files.formats import read_rows
from seedtopic.core.names import name_key
from seedtopic.errors import SeedTopicError, quoted, warn

_BATCH_ROWS = 50_000
_BATCH_CHARACTERS = 8_000_000


@dataclass(frozen=True)
class Documents:
    """The rows of a file, in order. `labels` and `splits` are there only when asked for."""

    ids: list[str]
    texts: list[str]
    labels: list[str] | None = None
    splits: list[str] | None = None
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The other columns that were asked for."""

    def split_rows(self) -> dict[str, list[int]]:
        """The rows of each split, under its name in lower case."""
        rows: dict[str, list[int]] = {}
        for row, split in enumerate(self.splits or ()):
            rows.setdefault(name_key(split), []).append(row)
        return rows

    def by_split(self) -> dict[str, "Documents"]:
        return {split: self.take(rows) for split, rows in self.split_rows().items()}

    def training_rows(self) -> list[int] | None:
        """The rows marked `train`, or None where there is no split column."""
        splits = self.split_rows()
        if splits and "train" not in splits:
            raise SeedTopicError(
                f"No row is marked 'train' in the split column, which holds {quoted(splits)}. "
                "Mark the rows to fit, or leave out --split-column."
            )
        return splits.get("train")

    def take(self, rows: Sequence[int] | None) -> "Documents":
        if rows is None:
            return self
        labels = self.labels and [self.labels[row] for row in rows]
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        ids, texts = [self.ids[row] for row in rows], [self.texts[row] for row in rows]
        return Documents(ids, texts, labels, columns=columns)


def stream_documents(
    path: str | Path,
    *,
    text_column: str = "text",
    id_column: str | None = None,
    label_column: str | None = None,
    split_column: str | None = None,
    keep: Sequence[str] = (),
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Iterator[Documents]:
    """Batches of a bounded size. `keep` names other columns. Without ids, rows are numbered from 1."""
    columns = [Column("text", text_column), Column("id", id_column or "id", required=id_column is not None)]
    columns += [
        Column(role, name) for role, name in (("label", label_column), ("split", split_column)) if name
    ]
    columns += [Column(f"kept {name}", name, has_option=False) for name in keep]
    done = 0
    for batch in _batches(read_rows(Path(path), columns, format=format, encoding=encoding, sheet=sheet)):
        texts, ids, *others = zip(*batch, strict=True)
        extra = {c.role: [cell or "" for cell in cells] for c, cells in zip(columns[2:], others, strict=True)}
        yield Documents(
            [str(number) if id is None else id for number, id in enumerate(ids, start=done + 1)],
            [text or "" for text in texts],
            extra.get("label"),
            extra.get("split"),
            {name: extra[f"kept {name}"] for name in keep},
        )
        done += len(batch)
    if not done:
        raise SeedTopicError(f"{path} has a header but no documents.")


READING_OPTIONS = tuple(stream_documents.__kwdefaults__ or ())


def read_documents(path: str | Path, **options: Any) -> Documents:
    """All of a file. The options are those of `stream_documents`."""
    batches = stream_documents(path, **options)
    whole = next(batches)
    for batch in batches:
        for earlier, cells in zip(_cells(whole), _cells(batch), strict=True):
            earlier.extend(cells)
    if repeats := len(whole.ids) - len(set(whole.ids)):
        warn(f"{path}: {repeats:,} rows repeat an earlier id. Match the results to them by position.")
    return whole


def _cells(documents: Documents) -> list[list[str]]:
    optional = documents.labels or [], documents.splits or []
    return [documents.ids, documents.texts, *optional, *documents.columns.values()]


def _batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    characters = 0
    for row in rows:
        batch.append(row)
        characters += len(row[0] or "")
        if characters >= _BATCH_CHARACTERS or len(batch) == _BATCH_ROWS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
