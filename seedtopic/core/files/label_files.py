"""Read and write labels files: tables with the columns `id` and `topic`."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from seedtopic.core.files.columns import Column
from seedtopic.core.files.formats import read_rows
from seedtopic.core.files.tables import write_table
from seedtopic.core.labels import as_labels
from seedtopic.core.text.strings import as_strings
from seedtopic.errors import SeedTopicError

SHOWN_CHARACTERS = 16_000
"""Of each text. A cell in Excel has room for them, even if all are emoji."""
_COLUMNS = [
    Column("label", "topic", has_option=False),
    Column("id", "id", has_option=False),
    *(Column(name, name, required=False, has_option=False) for name in ("text", "draw", "suggested")),
]


class LabelRow(NamedTuple):
    topic: str
    """Empty where it is not labelled yet."""
    id: Any
    text: str | None = None
    draw: str | None = None
    """The code by which an audit remembers how it drew the row."""
    suggested: str | None = None
    """Only a review has it."""


def label_rows(labels: Any) -> list[LabelRow]:
    """From a file, a table, a mapping from ids to topics, or a list of these."""
    if isinstance(labels, str | PathLike):
        rows = (LabelRow(*row) for row in read_rows(Path(labels), _COLUMNS))
        return [row._replace(topic=(row.topic or "").strip(), id=(row.id or "").strip()) for row in rows]
    if hasattr(labels, "columns"):
        return _table_rows(labels)
    if hasattr(labels, "items"):
        pairs = list(labels.items())
        topics = _as_cells([topic for _, topic in pairs])
        return [LabelRow(topic.strip(), id) for topic, (id, _) in zip(topics, pairs, strict=True)]
    if isinstance(labels, list) and all(isinstance(row, LabelRow) for row in labels):
        return labels
    if isinstance(labels, list | tuple) and all(map(_is_source, labels)):
        return [row for source in labels for row in label_rows(source)]
    raise SeedTopicError(
        "labels must be a labels file, a table with the columns id and topic, or map ids to topics, "
        "as in {'17': 'billing'}."
    )


def read_labels(path: str | Path | Iterable[str | Path]) -> dict[str, str]:
    """Each labelled id's cell `topic`. Give `fit` the file itself, so that texts can mend the ids."""
    labels: dict[str, str] = {}
    for row in label_rows(path):
        if row.topic and labels.setdefault(row.id, row.topic) != row.topic:
            raise SeedTopicError(
                f"The id {row.id!r} is labelled {labels[row.id]!r} and {row.topic!r}. Keep one."
            )
    return labels


def write_labels(labels: Mapping[Any, Any] | pa.Table, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a mapping from ids to topics, or the table of a review or an audit.

    Even with `overwrite`, a table that is still to be filled in never replaces a file that holds labels.
    """
    if isinstance(labels, Mapping):
        topics = _as_cells(list(labels.values()))
        labels = pa.table({"id": as_strings(list(map(str, labels))), "topic": as_strings(topics)})
    elif not any(row.topic for row in label_rows(labels)):
        require_no_labels(Path(path))
    write_table(labels, path, overwrite=overwrite)


def require_no_labels(file: Path) -> None:
    """A file that cannot be read as a labels file may hold anything, so it is kept too."""
    if not file.is_file() or not file.stat().st_size:
        return
    try:
        is_blank = not any(row.topic for row in label_rows(file))
    except SeedTopicError:
        is_blank = False
    if not is_blank:
        raise SeedTopicError(f"{file} may hold your labels, so it is never replaced. Choose another name.")


def to_fill_in(ids: Sequence[str], texts: Sequence[str], **others: Sequence[str]) -> pa.Table:
    """The table of a review or an audit."""
    shown = [text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + " [...]" for text in texts]
    columns = {"id": ids, "text": shown, "topic": [""] * len(ids), **others}
    return pa.table({name: as_strings(list(cells)) for name, cells in columns.items()})


def _as_cells(values: list[Any]) -> list[str]:
    """A list keeps its order, since its first topic is the main one."""
    joined = [
        "; ".join(map(str, v)) if isinstance(v, list | tuple | np.ndarray) and len(v) else v for v in values
    ]
    return as_labels(joined, len(joined))


def _is_source(labels: Any) -> bool:
    if isinstance(labels, str):  # a list of topics is no list of files
        return bool(Path(labels).suffix) or Path(labels).is_dir()
    return isinstance(labels, PathLike) or hasattr(labels, "columns") or hasattr(labels, "items")


def _table_rows(table: Any) -> list[LabelRow]:
    cells = table.to_pydict() if hasattr(table, "to_pydict") else table.to_dict("list")
    names, columns = [str(name) for name in cells], list(cells.values())
    found = []
    for column in _COLUMNS:
        at = column.position_in(names)
        if at is None and column.required:
            raise SeedTopicError(f"In the table of labels, {column.missing_from(names)}")
        found.append([None] * len(table) if at is None else _as_cells(columns[at]))
    return [LabelRow((topic or "").strip(), *others) for topic, *others in zip(*found, strict=True)]
