"""Notice which files a plug-in opens, so that a result is not reused once they have changed."""

import functools
import hashlib
import inspect
import os
import site
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import CodeType
from typing import Any

Digests = dict[str, str]
"""The hash of each file's content, by its absolute path."""
_LIBRARIES = [
    Path(os.__file__).parent,
    Path(__file__).parents[1],
    *map(Path, [*site.getsitepackages(), site.getusersitepackages(), "/proc", "/sys"]),
]


class FileWatch:
    """The files that were opened while watched code ran, and never written."""

    def __init__(self, is_watched: Callable[[CodeType], bool] | None) -> None:
        self._is_watched = is_watched
        self._read: dict[Path, str | None] = {}
        self._written: set[Path] = set()

    @property
    def digests(self) -> Digests:
        return {str(path): mark for path, mark in self._read.items() if mark and path not in self._written}

    def add(self, name: str | bytes | os.PathLike[str], *, is_written: bool = False) -> None:
        path = Path(os.fsdecode(name)).absolute()
        if is_written:
            self._written.add(path)
        elif path not in self._read and path.suffix not in (".py", ".pyc") and not is_installed(path):
            self._read[path] = None  # hashing opens it again
            self._read[path] = file_digest(path)

    def notice(self, name: Any, flags: int) -> None:
        running = (frame.f_code for frame, _ in traceback.walk_stack(inspect.currentframe()))
        if self._is_watched and not isinstance(name, int) and any(map(self._is_watched, running)):
            self.add(name, is_written=bool(flags & (os.O_WRONLY | os.O_RDWR)))


_current: ContextVar[FileWatch | None] = ContextVar("file_watch", default=None)


@contextmanager
def watching_files(is_watched: Callable[[CodeType], bool] | None) -> Iterator[FileWatch]:
    watch = FileWatch(is_watched)
    if is_watched:
        _listen()
    token = _current.set(watch)
    try:
        yield watch
    finally:
        _current.reset(token)


@functools.cache
def _listen() -> None:
    """An audit hook cannot be removed, so only a program with plug-ins gets one."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (watch := _current.get()):
            watch.notice(arguments[0], arguments[2])

    sys.addaudithook(hook)


def is_installed(path: Path) -> bool:
    """Whether the file belongs to Python, to a library or to the system."""
    return any(path.is_relative_to(folder) for folder in _LIBRARIES)


def file_digest(path: Path) -> str | None:
    """None for anything but a readable file."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return None


def have_changed(digests: Mapping[str, str]) -> bool:
    """A file that is not here, such as one on a worker's machine, cannot be checked and passes."""
    return any(file_digest(Path(path)) not in (None, digest) for path, digest in digests.items())
