"""Read columns from Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from seedtopic.core.files.columns import MOST_TITLE_LINES, Column, Row, is_header, likely_header, select
from seedtopic.core.files.decoding import open_file
from seedtopic.errors import SeedTopicError, quoted


def read_workbook(path: Path, columns: Sequence[Column], sheet: str | None) -> Iterator[Row]:
    """The one sheet that has the first of `columns`, or the sheet that is named."""
    sheets = _sheets(path, sheet)
    headers = {name: at for name, rows in sheets.items() if (at := _header_at(rows, columns[0])) is not None}
    if not headers:
        raise columns[0].missing_from(likely_header(map(likely_header, sheets.values())))
    if len(headers) > 1:
        raise SeedTopicError(
            f"the sheets {quoted(headers)} each have a column {columns[0].name!r}. Choose one with --sheet."
        )
    [(name, at)] = headers.items()
    return select(sheets[name][at + 1 :], sheets[name][at], columns)


def _sheets(path: Path, chosen: str | None) -> dict[str, list[list[str]]]:
    try:
        with open_file(path) as file:
            workbook = CalamineWorkbook.from_filelike(file)
        names = [name for name in workbook.sheet_names if (chosen or name).casefold() == name.casefold()]
        if not names:
            raise SeedTopicError(f"there is no sheet {chosen!r}; found {quoted(workbook.sheet_names)}.")
        return {
            name: [
                list(map(_as_shown, row))
                for row in workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
            ]
            for name in names
        }
    except CalamineError as error:
        raise SeedTopicError(
            f"it is not a readable workbook ({error}). Save it again, with no password."
        ) from None


def _header_at(rows: list[list[str]], column: Column) -> int | None:
    pairs = zip(rows[:MOST_TITLE_LINES], [[], *rows], strict=False)
    return next((at for at, (row, above) in enumerate(pairs) if is_header(row, above, column)), None)


def _as_shown(cell: object) -> str:
    """A workbook keeps every number as a float, so the id 7 arrives as 7.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
