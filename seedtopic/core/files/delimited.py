"""Read columns from CSV and TSV. A malformed row is named, never skipped."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from seedtopic.core.files.columns import Column, Row, select
from seedtopic.core.files.headers import data_rows, find_header, no_header, width
from seedtopic.errors import SeedTopicError

_HEAD_LINES, _HEAD_CHARACTERS = 200, 200_000
SEPARATORS = ",\t;|"
_ONE_COLUMN = "\x1f"  # a separator that no text holds
_NUMBERED_ID = re.compile(r"(\D{0,20})(\d{1,20})")
_SAMPLED_CHARACTERS = 20_000


def read_delimited(
    lines: Iterator[str], columns: Sequence[Column], separator: str | None = None
) -> Iterator[Row]:
    head = read_head(lines)
    if not "".join(head).strip():
        raise SeedTopicError("the file is empty.")
    separator = separator or header_separator(head, columns) or detect_separator(head)
    starts, rows = zip(*first_rows(head, separator), strict=True)
    if (at := find_header(rows, columns)) is None:
        raise no_header(rows, columns[0])
    header, lines_above = rows[at], starts[at] - 1
    if len(header) == 1:
        separator = _ONE_COLUMN
    table = numbered_rows(chain(head[lines_above:], lines), separator, lines_above)
    next(table)
    return select(data_rows(_whole_rows(table, header, separator), header), header, columns)


def read_head(lines: Iterator[str]) -> list[str]:
    """Enough lines for a title, a header with line breaks in it, and some rows."""
    head, characters = [], 0
    for line in islice(lines, _HEAD_LINES):
        head.append(line)
        if (characters := characters + len(line)) > _HEAD_CHARACTERS:
            break
    return head


def header_separator(head: list[str], columns: Sequence[Column]) -> str | None:
    """The separator that gives a header with the wanted column. The header's own commas cannot mislead it."""
    found = {}
    for separator in SEPARATORS:
        starts, rows = zip(*first_rows(head, separator), strict=True)
        if (at := find_header(rows, columns)) is not None:
            found[separator] = starts[at], -len(rows[at])
    return min(found, key=found.__getitem__, default=None)


def detect_separator(lines: Iterable[str]) -> str:
    """For a table in which no name is known."""
    import clevercsv  # most tables do not need it

    sample = "".join(lines)[:_SAMPLED_CHARACTERS].replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=list(SEPARATORS))
    return (dialect and dialect.delimiter) or ","


def checked_separator(separator: str) -> str:
    character = {"tab": "\t", "\\t": "\t"}.get(separator.lower(), separator)
    if len(character) != 1 or character in '"\r\n':
        raise SeedTopicError(f"{separator!r} cannot separate cells. Give --separator one character, or tab.")
    return character


def first_rows(head: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """Rows with their line numbers, for finding a header. Mistakes pass, and a title may hold any quote."""
    rows, start = [], 0
    while start < len(head):
        reader = _reader(islice(head, start, None), separator)
        try:
            rows.append((start + 1, next(reader)))
            start += reader.line_num
        except csv.Error:
            rows.append((start + 1, head[start].rstrip("\r\n").split(separator)))
            start += 1
    return rows


def numbered_rows(
    lines: Iterator[str], separator: str, lines_above: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of the line that it starts on."""
    taken: list[str] = []
    line, size = lines_above + 1, 0
    try:
        for row in _reader(_recorded(lines, taken), separator):
            size = size or len(row)
            if len(taken) > 1 and _are_rows(taken, separator, size):
                raise csv.Error("it would take in the rows below")
            yield line, row
            line += len(taken)
            taken.clear()
    except csv.Error as error:
        if separator != "\t":
            raise SeedTopicError(
                f"the row that starts on line {line} has a stray or unclosed quote ({error}). "
                'Put quotes around the whole cell, and write each quote inside it as "".'
            ) from None
        # Many programs write TSV with no quoting at all, and this file has shown itself to be such.
        yield from enumerate(_reader(chain(taken, lines), separator, quoting=csv.QUOTE_NONE), start=line)


def _reader(lines: Iterable[str], separator: str, **options: Any) -> Any:
    csv.field_size_limit(2**31 - 1)  # by default, a cell of 131,072 characters is an error
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True, **options)


def _recorded(lines: Iterator[str], taken: list[str]) -> Iterator[str]:
    for line in lines:
        taken.append(line)
        yield line


def _are_rows(lines: list[str], separator: str, size: int) -> bool:
    """Whether the lines that a pair of quotes joins are each a row of the table."""
    if size == 1 or any(line.count(separator) < size - 1 for line in (lines[0], lines[-1])):
        return False
    if separator == "\t":
        return True
    # Commas are common in text, so there the lines must also be numbered like rows.
    first, second = (_NUMBERED_ID.fullmatch(line.partition(separator)[0]) for line in lines[:2])
    return bool(first and second and first[1] == second[1] and int(first[2]) + 1 == int(second[2]))


def _whole_rows(
    rows: Iterator[tuple[int, list[str]]], header: list[str], separator: str
) -> Iterator[list[str]]:
    """Rows with a cell for every named column. A blank line is an empty list."""
    named, size = width(header), len(header)
    for line, row in rows:
        if len(row) == size or (named <= len(row) and width(row) <= size):
            yield row
        elif not width(row):
            yield []
        else:
            raise SeedTopicError(
                f"line {line} has {len(row)} cell(s), but the header has {size}. "
                f"Put quotes around any text that holds {separator!r} or a line break."
            )
