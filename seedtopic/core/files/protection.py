"""Refuse an output that would replace one of the inputs."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from seedtopic.core.files.columns import Column
from seedtopic.core.files.decoding import naming
from seedtopic.core.files.folders import files_in, is_collection
from seedtopic.core.files.table_files import TableReader
from seedtopic.errors import SeedTopicError

_RESULT_TABLES = [
    TableReader([Column(name, name) for name in names])
    for names in (("status", "confidence", "topic"), ("share", "low", "high", "group", "topic"))
]
_PICTURES = (".png", ".svg")  # never read


def require_apart(sources: Iterable[Path], targets: Iterable[Path]) -> None:
    """A source is a file, `-`, a folder or a pattern. An earlier result inside a folder is no input."""
    existing = [target for target in targets if target.is_file() and target.suffix not in _PICTURES]
    for source in sources:
        for target in existing:
            if _is_read(target, source):
                raise SeedTopicError(f"The results would replace the input, {target}. Choose another --out.")


def require_outside(documents: Path, target: Path) -> None:
    """A table with ids and texts would be read as further documents, next time."""
    if not is_collection(documents):
        return
    place, source = target.resolve(), documents.resolve()
    if source in place.parents or fnmatch(str(place), str(source)):
        raise SeedTopicError(
            f"{target} would lie among the documents, and be read as such. Choose another --out."
        )


def require_no_pipe_from(documents: Path, target: Path) -> None:
    """A pipe does not say which file feeds it, so only an earlier result may be replaced."""
    status = _status(documents)
    if status and stat.S_ISFIFO(status.st_mode) and _may_be_input(target):
        raise SeedTopicError(
            f"{target} holds no earlier results, and the piped documents may come from it. "
            "Choose another --out, or delete it first."
        )


def _may_be_input(file: Path) -> bool:
    is_filled = file.is_file() and file.stat().st_size > 0
    return is_filled and not any(table.can_read(file) for table in _RESULT_TABLES)


def _status(source: Path) -> os.stat_result | None:
    with suppress(OSError):  # a source that is missing is reported when it is read
        return os.fstat(sys.stdin.fileno()) if str(source) == "-" else source.stat()
    return None


def _is_read(target: Path, source: Path) -> bool:
    if is_collection(source):
        with naming(source):
            root, files = files_in(source)
        is_inside = any(file.name == target.name and (root / file).samefile(target) for file in files)
        return is_inside and _may_be_input(target)
    status = _status(source)
    return status is not None and os.path.samestat(status, target.stat())
