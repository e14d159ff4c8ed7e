"""Read columns from CSV and TSV. DuckDB finds the separator; a malformed row is named, never skipped."""

import csv
import io
import re
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import duckdb

from seedtopic.core.files.columns import Cells, Column
from seedtopic.errors import SeedTopicError

_MOST_TITLE_LINES = 30


def read_delimited(text: str, columns: Sequence[Column]) -> Cells:
    """The header is the first line that has the first of `columns`. Lines above it are a title."""
    csv.field_size_limit(2**31 - 1)  # by default, a cell of 131,072 characters is an error
    lines = io.StringIO(text, newline="")
    header_line, separator, header = _find_header(list(islice(lines, _MOST_TITLE_LINES)), columns[0])
    positions = {}
    for column in columns:
        if (position := column.position_in(header)) is not None:
            positions[column.role] = position
        elif column.required:
            raise column.missing_from(header)

    lines.seek(0)
    rows = list(_rows(islice(lines, header_line, None), separator, header, header_line))
    while rows and not rows[-1]:
        rows.pop()
    if "id" in positions:
        rows = [row for row in rows if any(map(str.strip, row))]
    elif len(header) > 1:
        # Without ids a document is known by its position, so a row of empty cells keeps its place.
        rows = [row for row in rows if row]
    return {role: [row[at] if row else "" for row in rows] for role, at in positions.items()}


def _find_header(lines: list[str], column: Column) -> tuple[int, str, list[str]]:
    """The header's line number, the separator and the column names."""
    mention = re.compile(re.escape(column.name.strip()), re.IGNORECASE)
    for number, line in enumerate(lines, start=1):
        if mention.search(line):
            separator, names = _split_header(line)
            if any(map(column.matches, names)) and not _is_data(names, lines[: number - 1]):
                return number, separator, names
    first_lines = [line for line in lines if line.strip()][:3]
    candidates = [[name for name in _split_header(line)[1] if name] for line in first_lines]
    raise column.missing_from(max(candidates, key=len, default=[]))


def _is_data(cells: list[str], lines_above: list[str]) -> bool:
    """A row straight below one that is just as full is data, even if a cell holds the column's name."""
    filled = sum(map(bool, cells))
    return filled > 1 and bool(lines_above) and sum(map(bool, _split_header(lines_above[-1])[1])) >= filled


def _split_header(line: str) -> tuple[str, list[str]]:
    # Only the header is sniffed: one bad row further down would make the sniffer pick another separator.
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as database:
        sample = Path(folder, "header.csv")
        sample.write_text(line[:100_000].rstrip("\r\n") + "\n", encoding="utf-8")
        query = "SELECT Delimiter FROM sniff_csv(?, all_varchar=true, ignore_errors=true, comment='')"
        try:
            [(separator,)] = database.execute(query, [str(sample)]).fetchall()
        except duckdb.Error:
            return ",", []
    return separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _rows(lines: Iterator[str], separator: str, header: list[str], lines_above: int) -> Iterator[list[str]]:
    """Rows with a cell for every named column. A blank line is an empty list."""
    named = max(position for position, name in enumerate(header) if name.strip()) + 1
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = lines_above + 1
    try:
        for row in reader:
            if len(row) < named and not "".join(row).strip():
                yield []
            elif len(header) == 1:
                # With one column, a comma can only be part of the text.
                yield [f"{separator} ".join(row)]
            elif len(row) < named or any(map(str.strip, row[len(header) :])):
                raise SeedTopicError(
                    f"line {line} has {len(row)} cell(s), but the header has {len(header)}. "
                    f"Put quotes around any text that holds {separator!r} or a line break."
                )
            else:
                yield row
            line = lines_above + reader.line_num + 1
    except csv.Error as error:
        raise SeedTopicError(
            f"the row that starts on line {line} has a stray or unclosed quote ({error}). "
            'Put quotes around the whole cell, and write each quote inside it as "".'
        ) from None
