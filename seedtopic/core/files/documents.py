"""Read a file of documents, whole or in batches."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from seedtopic.core.files.columns import WHOLE_ROW, Column, Row
from seedtopic.core.files.formats import read_rows
from seedtopic.core.files.ids import IdCheck
from seedtopic.core.names import name_key
from seedtopic.errors import SeedTopicError, quoted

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
    named_columns: dict[str, str] = field(default_factory=dict)
    """The names that were given for the `text` and the `id` column. A fit remembers them."""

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
        return Documents(ids, texts, labels, columns=columns, named_columns=self.named_columns)


def stream_documents(
    path: str | Path,
    *,
    text_column: str | None = None,
    id_column: str | None = None,
    label_column: str | None = None,
    split_column: str | None = None,
    keep: Sequence[str] = (),
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    preferred: Mapping[str, str] | None = None,
    leave_out: Collection[Path] = (),
) -> Iterator[Documents]:
    """Batches of a bounded size. Without ids, rows are numbered from 1.

    `keep` names other columns to read, or is "all".
    `preferred` is a model's `named_columns_`: they come before `text` and `id`, unless others are named.
    `leave_out` are files of a folder that are no documents.
    """
    named = {role: name for role, name in (("text", text_column), ("id", id_column)) if name is not None}
    preferred = {role: name for role, name in (preferred or {}).items() if role not in named}
    columns = [
        Column(role, named.get(role, role), role in ("text", *named), preferred=preferred.get(role))
        for role in ("text", "id")
    ]
    columns += [
        Column(role, name) for role, name in (("label", label_column), ("split", split_column)) if name
    ]
    names = [] if keep == "all" else list(dict.fromkeys([keep] if isinstance(keep, str) else keep))
    columns += [Column(f"kept {name}", name, has_option=False) for name in names]
    columns += [WHOLE_ROW] if keep == "all" else []
    rows = read_rows(
        Path(path),
        columns,
        format=format,
        encoding=encoding,
        sheet=sheet,
        separator=separator,
        leave_out=leave_out,
    )
    id_check = IdCheck()
    found: dict[str, None] = {}  # the names of all columns so far, in order
    for batch in _batches(rows):
        texts, ids, *others = zip(*batch, strict=True)
        extra = {c.role: [cell or "" for cell in cells] for c, cells in zip(columns[2:], others, strict=True)}
        kept = {name: extra[f"kept {name}"] for name in names}
        if keep == "all":
            whole_rows = [row or {} for row in others[-1]]
            found |= dict.fromkeys(chain.from_iterable(whole_rows))
            kept = {name: [row.get(name, "") for row in whole_rows] for name in found}
        yield Documents(
            id_check.filled(ids),
            [text or "" for text in texts],
            extra.get("label"),
            extra.get("split"),
            kept,
            preferred | named,
        )
    if not id_check.rows:
        raise SeedTopicError(f"{path} has a header but no documents.")
    id_check.report(path, preferred.get("id"))


READING_OPTIONS = tuple(stream_documents.__kwdefaults__ or ())


def read_documents(path: str | Path, **options: Any) -> Documents:
    """All of a file. The options are those of `stream_documents`."""
    batches = stream_documents(path, **options)
    whole = next(batches)
    for batch in batches:
        for name in batch.columns:  # a field or a shard's column may turn up late
            if name not in whole.columns:
                whole.columns[name] = [""] * len(whole.ids)
        for earlier, cells in zip(_cells(whole), _cells(batch), strict=True):
            earlier.extend(cells)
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
