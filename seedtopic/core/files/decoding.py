"""Bytes to text, for every file that we read."""

import gzip
import zlib
from pathlib import Path

import chardet

from seedtopic.errors import SeedTopicError

# Plain ASCII can pass for these by accident, and nobody exports data in them.
_NEVER_GUESSED = ("hz", "utf-7")


def read_text(path: Path, encoding: str | None = None) -> str:
    """Read a text file, gzipped if its name ends in `.gz`. The encoding is detected unless given."""
    try:
        data = path.read_bytes()
        if path.suffix.lower() == ".gz":
            data = gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise SeedTopicError(f"Cannot read {path}: {reason}. Check the path and the file.") from None
    if not data:
        raise SeedTopicError(f"{path} is empty.")
    encoding = (
        encoding or chardet.detect(data, max_bytes=len(data), exclude_encodings=_NEVER_GUESSED)["encoding"]
    )
    if encoding is None:
        raise SeedTopicError(f"{path} does not look like text. If it is, name its encoding with --encoding.")
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise SeedTopicError(f"Cannot read {path} as {encoding}: {error}. Check --encoding.") from None
