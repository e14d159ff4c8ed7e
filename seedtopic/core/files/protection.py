"""Refuse an output that would replace one of the inputs."""

import os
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


def _is_read(target: Path, source: Path) -> bool:
    if is_collection(source):
        with naming(source):
            root, files = files_in(source)
        is_inside = any(file.name == target.name and (root / file).samefile(target) for file in files)
        return is_inside and not any(table.can_read(target) for table in _RESULT_TABLES)
    with suppress(OSError):  # a source that is missing is reported when it is read
        status = os.fstat(sys.stdin.fileno()) if str(source) == "-" else source.stat()
        return os.path.samestat(status, target.stat())
    return False
