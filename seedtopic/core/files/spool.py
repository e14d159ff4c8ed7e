"""A list that waits on disk, for work that must see all of a stream before it starts on the first piece."""

import pickle
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, Self, TypeVar

_Item = TypeVar("_Item")


class Spool(Generic[_Item]):
    """Its file has no name, so that nothing stays behind, however the program ends.

    It lies on the disk that `near` is or will be on, since the system's temporary folder may be in memory.
    """

    def __init__(self, near: Path) -> None:
        folder = next(folder for folder in (near, *near.absolute().parents) if folder.is_dir())
        self._file = tempfile.TemporaryFile(prefix=".seedtopic-", dir=folder)  # noqa: SIM115
        self._items = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def append(self, item: _Item) -> None:
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        self._items += 1

    def __iter__(self) -> Iterator[_Item]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._items))
