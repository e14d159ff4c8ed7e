"""Write a table as an Excel workbook, or refuse one that Excel cannot hold."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from seedtopic.core.files.documents import Documents
from seedtopic.errors import SeedTopicError

MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 1_048_575, 16_384, 32_767
"""Below the header. Excel counts an emoji as two characters."""
_CURE = "Write .csv, .parquet or .jsonl instead."


def write_workbook(tables: Iterable[pa.Table], path: Path) -> None:
    """Text is stored as text, so that nothing in it becomes a formula, a number, a date or a link."""
    import xlsxwriter

    options = {"constant_memory": True, "use_zip64": True, "tmpdir": path.parent}
    try:
        with xlsxwriter.Workbook(path, options) as workbook:
            _fill(workbook.add_worksheet("results"), tables)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # the OSError


def checked_first(batches: Iterable[Documents]) -> Iterator[Documents]:
    """The same batches, once all are known to fit into a workbook. They wait in a file of our own."""
    with tempfile.TemporaryFile() as waiting:
        rows = 0
        for batch in batches:
            _require_room({"id": batch.ids} | batch.columns, rows)
            rows += len(batch.ids)
            pickle.dump(batch, waiting)
        end = waiting.tell()
        waiting.seek(0)
        while waiting.tell() < end:
            yield pickle.load(waiting)


def _fill(sheet: Any, tables: Iterable[pa.Table]) -> None:
    sheet.freeze_panes(1, 0)
    rows = 0
    for batch in (batch for table in tables for batch in table.to_batches(max_chunksize=10_000)):
        columns = dict(zip(batch.column_names, map(_cells, batch.columns), strict=True))
        _require_room(columns, rows)
        if not rows:
            _write_row(sheet, 0, batch.column_names)
        for cells in zip(*columns.values(), strict=True):
            rows += 1
            _write_row(sheet, rows, cells)


def _cells(column: pa.Array) -> list[Any]:
    """Floats and small whole numbers, and text for all else. Excel would round a number of over 15 digits."""
    cells = column.to_pylist()
    if pa.types.is_string(column.type):
        return cells
    return [c if c is None or (type(c) in (int, float) and abs(c) < 1e15) else str(c) for c in cells]


def _write_row(sheet: Any, row: int, cells: Sequence[Any]) -> None:
    for column, cell in enumerate(cells):
        if isinstance(cell, str):
            if cell:
                sheet.write_string(row, column, cell)
        elif cell is not None:
            sheet.write_number(row, column, cell)


def _require_room(columns: dict[str, list[Any]], rows_before: int) -> None:
    if len(columns) > MOST_COLUMNS:
        raise SeedTopicError(f"Excel holds at most {MOST_COLUMNS:,} columns, and there are more. {_CURE}")
    for name, cells in columns.items():
        if rows_before + len(cells) > MOST_ROWS:
            raise SeedTopicError(f"Excel holds at most {MOST_ROWS:,} rows, and there are more. {_CURE}")
        for row, cell in enumerate(cells, start=rows_before + 1):
            if isinstance(cell, str) and 2 * len(cell) > MOST_CHARACTERS and _size(cell) > MOST_CHARACTERS:
                raise SeedTopicError(
                    f"Row {row:,} has {_size(cell):,} characters in the column {name!r}, and a cell in Excel "
                    f"holds at most {MOST_CHARACTERS:,}. {_CURE} Or keep fewer columns."
                )


def _size(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2
