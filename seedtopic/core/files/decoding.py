"""Bytes to text, for every file that we read. Files are streamed, whatever their size."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import chardet

from seedtopic.errors import SeedTopicError

# Plain ASCII can pass for these by accident, and nobody exports data in them.
_NEVER_GUESSED = ("hz", "utf-7")
_BLOCK_BYTES = 1 << 16
_MOST_SAMPLED_BYTES = 1 << 22


def read_text(path: Path, encoding: str | None = None) -> str:
    with naming(path), open_text(path, encoding) as lines:
        return "".join(lines)


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[Iterator[str]]:
    """The lines of a file, with their ends. It is unzipped if its name ends in `.gz`."""
    encoding = encoding or _detect_encoding(path)
    try:
        "".encode(encoding)
    except LookupError:
        raise SeedTopicError(f"there is no encoding {encoding!r}. Check --encoding.") from None
    try:
        with open_file(path, "rt", encoding=encoding, newline="") as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
    except UnicodeError as error:
        reason = getattr(error, "reason", error)
        raise SeedTopicError(f"not all of it is {encoding} ({reason}). Check --encoding.") from None


def open_file(path: Path, mode: str = "rb", **options: Any) -> IO[Any]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, **options)


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Put the file's name before any error in reading it."""
    try:
        yield
    except SeedTopicError as error:
        raise SeedTopicError(f"{path}: {error}") from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise SeedTopicError(f"Cannot read {path}: {reason}. Check the path and the file.") from None


def _detect_encoding(path: Path) -> str:
    with open_file(path) as file:
        blocks = iter(lambda: file.read(_BLOCK_BYTES) + file.readline(_MOST_SAMPLED_BYTES), b"")
        sample = next(blocks, b"")
        # ASCII reads the same in every encoding, so later blocks count only if they hold something else.
        for block in blocks:
            if len(sample) >= _MOST_SAMPLED_BYTES or b"\0" in sample[:4]:
                break
            sample += b"" if block.isascii() else block
    if not sample:
        return "utf-8"
    encoding = chardet.detect(sample, max_bytes=len(sample), exclude_encodings=_NEVER_GUESSED)["encoding"]
    if encoding is None:
        raise SeedTopicError("it does not look like text. If it is, name its encoding with --encoding.")
    return encoding
