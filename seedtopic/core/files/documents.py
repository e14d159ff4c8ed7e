"""Read a file of documents, whole or in batches."""

from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from seedtopic.core.files.columns import WHOLE_ROW, Column, Row
from seedtopic.core.files.formats import read_rows
from seedtopic.core.files.ids import IdCheck
from seedtopic.core.names import name_key
from seedtopic.core.text.strings import concatenated, taken
from seedtopic.errors import SeedTopicError, quoted

_BATCH_ROWS = 32_768
_BATCH_CHARACTERS = 16_000_000


@dataclass(frozen=True)
class Documents:
    """The rows of a file, in order. `labels` and `splits` are there only when asked for."""

    ids: Sequence[str]
    texts: Sequence[str]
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
        require_training_split(splits)
        return splits.get("train")

    def take(self, rows: Sequence[int] | None) -> "Documents":
        if rows is None:
            return self
        labels = self.labels and [self.labels[row] for row in rows]
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        ids, texts = taken(self.ids, rows), taken(self.texts, rows)
        return Documents(ids, texts, labels, columns=columns, named_columns=self.named_columns)


def require_training_split(splits: Collection[str]) -> None:
    if splits and "train" not in splits:
        raise SeedTopicError(
            f"No row is marked 'train' in the split column, which holds {quoted(splits)}. "
            "Mark the rows to fit, or leave out --split-column."
        )


def numbered_batches(
    path: str | Path,
    id_check: IdCheck,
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
    """Batches of a bounded size. Rows without ids get their numbers from `id_check`.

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
    id_check.expected_column = preferred.get("id")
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


READING_OPTIONS = tuple(numbered_batches.__kwdefaults__ or ())


def stream_documents(path: str | Path, **options: Any) -> Generator[Documents, None, None]:
    """`numbered_batches` from 1, and at the end a warning of any trouble with the ids."""
    id_check = IdCheck()
    yield from numbered_batches(path, id_check, **options)
    id_check.facts().report(path)


def read_documents(path: str | Path, **options: Any) -> Documents:
    """All of a file. The options are those of `numbered_batches`."""
    return joined(stream_documents(path, **options))


def joined(pieces: Iterable[Documents]) -> Documents:
    """A field or a shard's column may turn up late, and is empty in the rows that lack it."""
    pieces = list(pieces)
    names = dict.fromkeys(chain.from_iterable(piece.columns for piece in pieces))
    pieces = [padded(piece, names) for piece in pieces]

    def cells(lists: Iterable[list[str] | None]) -> list[str]:
        return list(chain.from_iterable(filter(None, lists)))

    return Documents(
        concatenated([piece.ids for piece in pieces]),
        concatenated([piece.texts for piece in pieces]),
        cells(piece.labels for piece in pieces) or None,
        cells(piece.splits for piece in pieces) or None,
        {name: cells(piece.columns[name] for piece in pieces) for name in names},
        pieces[0].named_columns,
    )


def padded(documents: Documents, names: Iterable[str]) -> Documents:
    """With just these columns, in this order."""
    return replace(
        documents, columns={n: documents.columns.get(n) or [""] * len(documents.ids) for n in names}
    )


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
