"""Read columns from Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import fastexcel
import pyarrow.compute as pc

from seedtopic.core.files.columns import Column, Row, locate, select
from seedtopic.core.files.decoding import open_file
from seedtopic.core.files.headers import MOST_TITLE_ROWS, data_rows, find_header, likely_header, no_header
from seedtopic.errors import SeedTopicError, quoted

Sheets = dict[str, list[list[str]]]
_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"  # how a plain date arrives


def read_workbook(path: Path, columns: Sequence[Column], sheet: str | None) -> Iterator[Row]:
    """The one sheet that has the first of `columns`, or the sheet that is named."""
    workbook, sheets = open_workbook(path, sheet)
    name, at = _find_table(sheets, columns)
    header, rows = sheets[name][at], sheets[name][at + 1 :]
    for column, place in zip(columns, locate(columns, header), strict=True):
        if column.holds_ids and place is not None:
            rounded = next((row[place] for row in rows if _may_be_rounded(row[place])), None)
            if rounded and not _is_all_text(workbook, name, place):
                raise column.lost_digits(rounded)
    return select(data_rows(iter(rows), header), header, columns)


def open_workbook(path: Path, sheet: str | None = None) -> tuple[fastexcel.ExcelReader, Sheets]:
    """The workbook, and the cells of each sheet as text."""
    try:
        with open_file(path) as file:
            workbook = fastexcel.read_excel(file.read())
        return workbook, {name: _cells(workbook, name) for name in _sheet_names(workbook, sheet)}
    except fastexcel.FastExcelError as error:
        reason = str(error).partition("\n")[0]
        raise SeedTopicError(
            f"it is not a readable workbook ({reason}). Save it again, with no password."
        ) from None


def _sheet_names(workbook: fastexcel.ExcelReader, chosen: str | None) -> list[str]:
    names = [name for name in workbook.sheet_names if (chosen or name).casefold() == name.casefold()]
    if not names:
        raise SeedTopicError(f"there is no sheet {chosen!r}; found {quoted(workbook.sheet_names)}.")
    return names


def _cells(workbook: fastexcel.ExcelReader, name: str) -> list[list[str]]:
    table = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_arrow()
    columns = (pc.replace_substring_regex(cells.fill_null(""), _MIDNIGHT, r"\1") for cells in table.columns)
    return list(map(list, zip(*(cells.to_pylist() for cells in columns), strict=True)))


def _find_table(sheets: Sheets, columns: Sequence[Column]) -> tuple[str, int]:
    """The sheet's name and the position of its header."""
    heads = {name: rows[: 2 * MOST_TITLE_ROWS] for name, rows in sheets.items()}
    found = {name: at for name, rows in heads.items() if (at := find_header(rows, columns)) is not None}
    if not found:
        raise no_header(max(heads.values(), key=lambda rows: len(likely_header(rows))), columns[0])
    if len(found) > 1:
        raise SeedTopicError(
            f"the sheets {quoted(found)} each have a column {columns[0].name!r}. Choose one with --sheet."
        )
    return found.popitem()


def _may_be_rounded(cell: str) -> bool:
    """A workbook keeps every number as a float, and from 2 ** 53 on those skip some whole numbers."""
    return cell.isdecimal() and float(cell) >= 2**53 and f"{float(cell):.0f}" == cell


def _is_all_text(workbook: fastexcel.ExcelReader, name: str, place: int) -> bool:
    """The header is text, so one number below it makes the column mixed."""
    try:
        workbook.load_sheet(
            name, header_row=None, use_columns=[place], schema_sample_rows=None, dtype_coercion="strict"
        )
    except fastexcel.UnsupportedColumnTypeCombinationError:
        return False
    return True
