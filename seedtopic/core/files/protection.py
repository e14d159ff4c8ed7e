"""Refuse an output that would replace one of the inputs."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from seedtopic.core.files.columns import Column
from seedtopic.core.files.decoding import naming
from seedtopic.core.files.folders import files_in, is_collection
from seedtopic.core.files.table_files import TableReader
from seedtopic.errors import SeedTopicError

_RESULT_TABLE = TableReader([Column(name, name) for name in ("status", "confidence", "topic")])


def require_apart(sources: Iterable[Path], targets: Iterable[Path]) -> None:
    """A source is a file, `-`, a folder or a pattern. An earlier result inside a folder is no input."""
    existing = [target for target in targets if target.is_file()]
    for source in sources:
        for target in existing:
            if _is_read(target, source):
                raise SeedTopicError(f"The results would replace the input, {target}. Choose another --out.")


def _is_read(target: Path, source: Path) -> bool:
    if is_collection(source):
        with naming(source):
            root, files = files_in(source)
        is_inside = any(file.name == target.name and (root / file).samefile(target) for file in files)
        return is_inside and not _RESULT_TABLE.can_read(target)
    with suppress(OSError):  # a source that is missing is reported when it is read
        status = os.fstat(sys.stdin.fileno()) if str(source) == "-" else source.stat()
        return os.path.samestat(status, target.stat())
    return False
