"""Choose the reader for a file, a folder or standard input."""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import chardet

from seedtopic.core.files.columns import MOST_TITLE_LINES, Column, Row
from seedtopic.core.files.decoding import naming, open_text
from seedtopic.core.files.delimited import find_header, read_delimited, split_line
from seedtopic.core.files.json_lines import read_json_lines
from seedtopic.core.files.parquet import read_parquet
from seedtopic.core.files.plain_text import read_folder, read_lines
from seedtopic.core.files.spreadsheets import read_workbook
from seedtopic.errors import SeedTopicError

_BY_SUFFIX = {
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "xlsx"),
    ".parquet": "parquet",
    **dict.fromkeys([".txt", ""], None),
}
_TEXT_READERS = {"csv": read_delimited, "jsonl": read_json_lines, "lines": read_lines}
_FORMATS = (*_TEXT_READERS, "xlsx", "parquet")


def read_rows(
    path: Path,
    columns: Sequence[Column],
    *,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Iterator[Row]:
    """Stream the chosen columns. `-` is standard input."""
    with naming("standard input" if str(path) == "-" else path), _rereadable(path) as file:
        if file.is_dir():
            yield from read_folder(file, columns, encoding)
            return
        format = _checked(format) if format else _named_format(file)
        if format == "xlsx":
            yield from read_workbook(file, columns, sheet)
        elif format == "parquet":
            yield from read_parquet(file, columns)
        else:
            with open_text(file, encoding) as lines:
                head = list(islice(lines, MOST_TITLE_LINES))
                yield from _TEXT_READERS[format or _text_format(head, columns)](chain(head, lines), columns)


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """A pipe is copied to a file, since detecting the encoding is a pass of its own."""
    if str(path) != "-" and not (path.is_fifo() or path.is_char_device()):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        with copy.open("wb") as sink, sys.stdin.buffer if str(path) == "-" else path.open("rb") as source:
            shutil.copyfileobj(source, sink)
        with copy.open("rb") as file:
            kind = chardet.detect(file.read(4096))["mime_type"] or ""
        suffix = ".gz" if "gzip" in kind else ".xlsx" if "sheet" in kind or "zip" in kind else ""
        yield copy.rename(copy.with_suffix(".parquet" if "parquet" in kind else suffix))


def _checked(format: str) -> str:
    if format not in _FORMATS:
        raise SeedTopicError(f"there is no format {format!r}. Use one of: {', '.join(_FORMATS)}.")
    return format


def _named_format(path: Path) -> str | None:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in _BY_SUFFIX:
        raise SeedTopicError(
            f"cannot tell its format. Give a file that ends in {', '.join(filter(None, _BY_SUFFIX))}, "
            "with .gz added if it is gzipped, or name the format with --format."
        )
    return _BY_SUFFIX[suffix]


def _text_format(head: list[str], columns: Sequence[Column]) -> str:
    """Standard input and .txt files can hold any text format: Excel saves tables as .txt too."""
    filled = [line for line in head if line.strip()]
    if not filled:
        raise SeedTopicError("it is empty.")
    if filled[0].lstrip().startswith('{"'):
        return "jsonl"
    if columns[0].name != "text" or any(column.required for column in columns[1:]):
        return "csv"
    header = find_header(filled, columns[0])
    if header and (header[0] == 1 or header[1] != "," or "id" in map(str.lower, header[2])):
        return "csv"
    separator, names = split_line(filled[0])
    is_table = all(line.count(separator) >= len(names) - 1 for line in filled[:3])
    if len(names) > 1 and is_table and f"{separator} " not in filled[0].rstrip():
        raise SeedTopicError(f"{columns[0].missing_from(names)} If each line is a text, add --format lines.")
    return "lines"
