"""Bytes to text, for every file that we read. Files are streamed, whatever their size."""

import codecs
import gzip
import logging
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from seedtopic.core.files.encodings import UTF_8, first_word_beyond_ascii, guess_encoding
from seedtopic.errors import SeedTopicError

logger = logging.getLogger(__name__)
_BLOCK_BYTES = 1 << 16
_MOST_SAMPLED_BYTES = 1 << 22
_GZIP_MAGIC = b"\x1f\x8b"
_UNDECODABLE = "\udfff"  # no decoder gives half a surrogate pair
codecs.register_error("seedtopic-mark", lambda error: (_UNDECODABLE, getattr(error, "end", 0)))


def read_text(path: Path, encoding: str | None = None) -> str:
    with naming(path), rereadable(path) as file, open_text(file, encoding, name=path) as lines:
        return "".join(lines)


@contextmanager
def open_text(path: Path, encoding: str | None = None, name: object = None) -> Iterator[Iterator[str]]:
    """The lines of a file, with their ends. `name` is the file's name in messages."""
    if encoding is None:
        sample = _sample(path)
        encoding = guess_encoding(sample)
        report_encoding(name or path, encoding, sample.decode(encoding, "replace"))
    try:
        with open_file(path, "rt", encoding=_checked(encoding), newline="") as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
    except UnicodeError:
        with open_file(path, "rt", encoding=encoding, errors="seedtopic-mark") as file:
            raise _not_all(encoding, file) from None


def decode(data: bytes, encoding: str) -> str:
    """`open_text` for bytes that are in memory."""
    text = data.decode(_checked(encoding), "seedtopic-mark")
    if _UNDECODABLE in text:
        raise _not_all(encoding, re.split(r"\r\n?|\n", text))
    return text.removeprefix("\ufeff")


def report_encoding(name: object, encoding: str, text: str) -> None:
    if encoding == UTF_8:
        return
    if encoding.startswith("utf"):
        logger.info("Reading %s as %s", name, encoding)
        return
    logger.warning(
        "Reading %s as %s, which is a guess. If %r looks wrong, save it as UTF-8 or, for documents, "
        "give --encoding.",
        *(name, encoding, first_word_beyond_ascii(text)),
    )


def open_file(path: Path, mode: str = "rb", **options: Any) -> IO[Any]:
    """A gzipped file is unzipped, whatever its name."""
    with path.open("rb") as file:
        opener: Any = gzip.open if file.read(2) == _GZIP_MAGIC else open
    return opener(path, mode, **options)


def ending(path: Path) -> str:
    """What says a file's format: `.csv` for `a.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def rereadable(path: Path) -> Iterator[Path]:
    """A pipe is copied to a file, since detecting the encoding is a pass of its own."""
    if str(path) != "-" and not (path.is_fifo() or path.is_char_device()):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        with copy.open("wb") as sink, sys.stdin.buffer if str(path) == "-" else path.open("rb") as source:
            shutil.copyfileobj(source, sink)
        yield copy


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
    except RecursionError:
        raise SeedTopicError(f"{path}: it is nested too deeply.") from None


def _sample(path: Path) -> bytes:
    with open_file(path) as file:
        blocks = iter(lambda: file.read(_BLOCK_BYTES) + file.readline(_MOST_SAMPLED_BYTES), b"")
        sample = next(blocks, b"")
        # ASCII reads the same in every encoding, so later blocks count only if they hold something else.
        for block in blocks:
            if len(sample) >= _MOST_SAMPLED_BYTES or b"\0" in sample[:4]:
                break
            sample += b"" if block.isascii() else block
    return sample


def _checked(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError:
        raise SeedTopicError(f"there is no encoding {encoding!r}. Check --encoding.") from None
    return encoding


def _not_all(encoding: str, marked_lines: Iterable[str]) -> SeedTopicError:
    place = "some of it"
    with suppress(UnicodeError, StopIteration):  # UTF-16 without its mark fails whatever the handler
        number, line = next(pair for pair in enumerate(marked_lines, start=1) if _UNDECODABLE in pair[1])
        place = f"line {number}, after {line.partition(_UNDECODABLE)[0][-30:]!r},"
    return SeedTopicError(
        f"{place} is not valid {encoding}. Mend it, or name the file's encoding with --encoding."
    )
