"""Read plain text: one document a line, or one a file."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from seedtopic.core.files.columns import Column, Row, select
from seedtopic.core.files.decoding import read_text
from seedtopic.errors import SeedTopicError, quoted, warn

_TEXT_FILE = re.compile(r"[^.]*|.*\.(?:txt|text|md|rst|eml|html?|\d+)(?:\.gz)?", re.IGNORECASE)


def read_lines(lines: Iterator[str], columns: Sequence[Column]) -> Iterator[Row]:
    """A blank line is an empty document, so that each id is a line number."""
    return select(([line.rstrip("\r\n")] for line in lines), ["text"], columns)


def read_folder(folder: Path, columns: Sequence[Column], encoding: str | None) -> Iterator[Row]:
    """The columns are `id` (a file's path inside the folder), `text` and `folder`."""
    inside = sorted(path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())
    visible = [path for path in inside if not any(part.startswith(".") for part in path.parts)]
    files = [path for path in visible if _TEXT_FILE.fullmatch(path.name)]
    if not files:
        raise SeedTopicError("the folder holds no text files. Give a file of documents, or a folder of .txt.")
    if others := [path.as_posix() for path in visible if not _TEXT_FILE.fullmatch(path.name)]:
        warn(f"{folder}: {len(others):,} files are not named like text, and are left out: {quoted(others)}.")
    rows = ([path.as_posix(), read_text(folder / path, encoding), path.parent.name] for path in files)
    return select(rows, ["id", "text", "folder"], columns)
