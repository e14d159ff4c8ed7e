"""Read one file as a table, in the format that its name or its content shows."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from seedtopic.core.files import delimited
from seedtopic.core.files.columns import Column, Row, select
from seedtopic.core.files.decoding import ending, open_file, open_text
from seedtopic.core.files.headers import MOST_TITLE_ROWS, find_header
from seedtopic.core.files.json_records import STARTS_LIKE_JSON, read_json
from seedtopic.core.files.parquet import read_parquet
from seedtopic.core.files.spreadsheets import read_workbook
from seedtopic.errors import SeedTopicError

FORMATS = ("csv", "jsonl", "lines", "xlsx", "parquet")
TABLE_ENDINGS = {
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "xlsx"),
    ".parquet": "parquet",
}
_MAGIC = {b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}


@dataclass(frozen=True)
class TableReader:
    columns: Sequence[Column]
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = None

    def rows(self, file: Path, name: object = None) -> Generator[Row, None, None]:
        """`name` is the file's name in messages."""
        format = self.format or TABLE_ENDINGS.get(ending(file)) or _binary_format(file)
        if format == "xlsx":
            yield from read_workbook(file, self.columns, self.sheet)
        elif format == "parquet":
            yield from read_parquet(file, self.columns)
        else:
            with open_text(file, self.encoding, name) as lines:
                yield from self._text_rows(lines, format)

    def can_read(self, file: Path) -> bool:
        """Whether the file starts as a table with the first of the columns."""
        try:
            with closing(self.rows(file)) as rows:
                return next(rows, [None])[0] is not None
        except SeedTopicError:
            return False

    def _text_rows(self, lines: Iterator[str], format: str | None) -> Iterator[Row]:
        head = delimited.read_head(lines)
        format, lines = format or _text_format(head, self.columns), chain(head, lines)
        if format == "csv":
            return delimited.read_delimited(lines, self.columns, self.separator)
        if format == "jsonl":
            return read_json(lines, self.columns)
        # A blank line is an empty document, so that each id is a line number.
        return select(([line.rstrip("\r\n")] for line in lines), ["text"], self.columns)


def _binary_format(file: Path) -> str | None:
    """Standard input and .txt files can hold any format."""
    with open_file(file) as opened:
        start = opened.read(8)
    if ending(file) not in (".txt", ""):
        raise SeedTopicError(
            f"cannot tell its format. Give a file that ends in {', '.join(TABLE_ENDINGS)} or .txt, with "
            ".gz added if it is gzipped, or name the format with --format. For Word, PDF, HTML or mail "
            "files, give their folder."
        )
    return next((format for magic, format in _MAGIC.items() if start.startswith(magic)), None)


def _text_format(head: list[str], columns: Sequence[Column]) -> str:
    """Excel saves tables as .txt too."""
    filled = [line for line in head if line.strip()]
    if not filled:
        raise SeedTopicError("it is empty.")
    if STARTS_LIKE_JSON.match("".join(filled[:3])):
        return "jsonl"
    if "text" not in columns[0].names or any(column.required for column in columns[1:]):
        return "csv"
    if separator := delimited.header_separator(filled, columns):
        rows = [row for _, row in delimited.first_rows(filled, separator)]
        at = find_header(rows, columns) or 0
        has_ids = any(column.holds_ids and column.matches(cell) for column in columns for cell in rows[at])
        # Further down, "text" between commas may as well be a word in a sentence.
        if at == 0 or separator != "," or has_ids or _starts_table(filled[at:], separator):
            return "csv"
    if _starts_table(filled, separator := delimited.detect_separator(filled[:MOST_TITLE_ROWS])):
        error = columns[0].missing_from(delimited.first_rows(filled, separator)[0][1])
        raise SeedTopicError(f"{error} If each line is a text, add --format lines.")
    return "lines"


def _starts_table(lines: list[str], separator: str) -> bool:
    is_prose = f"{separator} " in lines[0].rstrip()
    sizes = [len(row) for _, row in delimited.first_rows(lines, separator)[:3]]
    return not is_prose and 1 < sizes[0] == min(sizes)
