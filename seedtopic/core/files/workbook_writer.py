"""Write a table as an Excel workbook, or refuse one that Excel cannot hold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from seedtopic.core.files.spool import Spool
from seedtopic.errors import SeedTopicError

_Piece = TypeVar("_Piece")
MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 1_048_575, 16_384, 32_767
"""Below the header. Excel counts an emoji as two characters."""
_CURE = "Write .csv, .parquet or .jsonl instead."


def write_workbook(tables: Iterable[pa.Table], path: Path) -> None:
    """Text is stored as text, so that nothing in it becomes a formula, a number, a date or a link."""
    import xlsxwriter

    options = {"constant_memory": True, "use_zip64": True, "tmpdir": path.parent}
    try:
        with xlsxwriter.Workbook(path, options) as workbook:
            _fill(workbook.add_worksheet("results"), checked_first(tables, pa.table, path))
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # the OSError


def checked_first(
    pieces: Iterable[_Piece], table_of: Callable[[_Piece], pa.Table], near: Path
) -> Iterator[_Piece]:
    """The same pieces, once their tables are known to fit into a workbook. They wait on disk, `near` it."""
    with Spool[_Piece](near) as waiting:
        rows = 0
        for piece in pieces:
            _require_room(table := table_of(piece), rows)
            rows += len(table)
            waiting.append(piece)
        yield from waiting


def _fill(sheet: Any, tables: Iterable[pa.Table]) -> None:
    sheet.freeze_panes(1, 0)
    rows = 0
    for batch in (batch for table in tables for batch in table.to_batches(max_chunksize=10_000)):
        if not rows:
            _write_row(sheet, 0, batch.column_names)
        for cells in zip(*map(_cells, batch.columns), strict=True):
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


def require_rows(rows: int) -> None:
    if rows > MOST_ROWS:
        raise SeedTopicError(f"Excel holds at most {MOST_ROWS:,} rows, and there are more. {_CURE}")


def _require_room(table: pa.Table, rows_before: int) -> None:
    if table.num_columns > MOST_COLUMNS:
        raise SeedTopicError(f"Excel holds at most {MOST_COLUMNS:,} columns, and there are more. {_CURE}")
    require_rows(rows_before + len(table))
    for name, cells in zip(table.column_names, table.columns, strict=True):
        for row in _suspects(cells):
            if (size := _size(str(cells[row].as_py()))) > MOST_CHARACTERS:
                raise SeedTopicError(
                    f"Row {rows_before + row + 1:,} has {size:,} characters in the column {name!r}, and a "
                    f"cell in Excel holds at most {MOST_CHARACTERS:,}. {_CURE} Or keep fewer columns."
                )


def _suspects(cells: pa.ChunkedArray) -> Iterable[int]:
    """The rows that may be too long. A text has no more characters than bytes."""
    if cells.type in (pa.string(), pa.large_string()):
        is_long = pc.greater(pc.binary_length(cells), MOST_CHARACTERS)
        return pc.indices_nonzero(is_long.combine_chunks()).to_pylist()
    return () if pa.types.is_primitive(cells.type) else range(len(cells))


def _size(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2
