"""Read columns from CSV and TSV. DuckDB finds the separator; a malformed row is named, never skipped."""

import csv
import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from seedtopic.core.files.columns import MOST_TITLE_LINES, Column, Row, is_header, likely_header, select
from seedtopic.core.names import name_key
from seedtopic.errors import SeedTopicError


def read_delimited(lines: Iterator[str], columns: Sequence[Column]) -> Iterator[Row]:
    """The header is the first line that has the first of `columns`. Lines above it are a title."""
    head = list(islice(lines, MOST_TITLE_LINES))
    if not "".join(head).strip():
        raise SeedTopicError("the file is empty.")
    found = find_header(head, columns[0])
    if found is None:
        raise columns[0].missing_from(likely_header(split_line(line)[1] for line in head if line.strip()))
    number, separator, header = found
    return select(_rows(chain(head[number:], lines), separator, header, number), header, columns)


def find_header(lines: list[str], column: Column) -> tuple[int, str, list[str]] | None:
    """The header's line number, the separator and the column names."""
    for number, line in enumerate(lines, start=1):
        if name_key(column.name) in name_key(line[:100_000]):
            separator, names = split_line(line)
            if is_header(names, _cells(lines[number - 2], separator) if number > 1 else [], column):
                return number, separator, names
    return None


def split_line(line: str) -> tuple[str, list[str]]:
    """The separator of one line, and its cells."""
    import duckdb  # slow to import, and other formats do not need it

    # Only one line is sniffed: a bad row further down would make the sniffer pick another separator.
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        sample = Path(folder, "header.csv")
        sample.write_text(line[:100_000].rstrip("\r\n") + "\n", encoding="utf-8")
        query = "SELECT Delimiter FROM sniff_csv(?, all_varchar=true, ignore_errors=true, comment='')"
        try:
            [(separator,)] = database.execute(query, [str(sample)]).fetchall()
        except duckdb.Error:
            return ",", []
    return separator, _cells(line, separator)


def numbered_rows(
    lines: Iterator[str], separator: str, lines_above: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of the line that it starts on."""
    csv.field_size_limit(2**31 - 1)  # by default, a cell of 131,072 characters is an error
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = lines_above + 1
    try:
        for row in reader:
            yield line, row
            line = lines_above + reader.line_num + 1
    except csv.Error as error:
        raise SeedTopicError(
            f"the row that starts on line {line} has a stray or unclosed quote ({error}). "
            'Put quotes around the whole cell, and write each quote inside it as "".'
        ) from None


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])


def _rows(lines: Iterator[str], separator: str, header: list[str], lines_above: int) -> Iterator[list[str]]:
    """Rows with a cell for every named column. A blank line is an empty list."""
    named = max(position for position, name in enumerate(header) if name.strip()) + 1
    for line, row in numbered_rows(lines, separator, lines_above):
        if len(row) == len(header):
            yield row
        elif len(row) < named and not "".join(row).strip():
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
