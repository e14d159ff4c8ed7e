"""Choose the files to read in a folder, or among those that a pattern matches."""

import glob
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from seedtopic.errors import SeedTopicError

_WILDCARD = re.compile(r"[*?[]")
_TRACKING = ("mlflow.db", "mlartifacts")
_OUR_RESULTS = {
    "model/weights.safetensors": ("documents.csv", "topics.csv", "report.html", "model", *_TRACKING),
    "weights.safetensors": ("model.json", "weights.safetensors"),
    "grid.json": (
        *("grid.json", "cells", "results.csv", "summary.md", "summary.tex", "summary.png", "topics.md"),
        *_TRACKING,
    ),
}
"""By a file that marks a folder as ours, what we wrote there."""


def is_collection(path: Path) -> bool:
    """A folder, or a pattern such as `parts/*.csv`."""
    return path.is_dir() or (not path.exists() and bool(_WILDCARD.search(str(path))))


def files_in(collection: Path, leave_out: Collection[Path] = ()) -> tuple[Path, list[Path]]:
    """A folder, and the paths from there to the files. Hidden files and our own results are passed over."""
    if collection.is_dir():
        root, found = collection, list(_walk(collection))
    else:
        root = next(parent for parent in collection.parents if parent.is_dir())
        pattern = collection.relative_to(root)
        # A pattern would pass over a folder that it cannot read.
        for folder in [root, *(match for part in pattern.parents[:-1] for match in _matches(root, part))]:
            if folder.is_dir():
                _entries(folder)
        matches = _matches(root, pattern)
        found = [file for match in matches for file in (_walk(match) if match.is_dir() else [match])]
    ours = _results_among(found)
    ours.update(file for path in leave_out for file in found if file.name == path.name and _same(file, path))
    files = {file.relative_to(root) for file in found if not ours.intersection([file, *file.parents])}
    if not files:
        raise SeedTopicError("it holds no files." if collection.is_dir() else "no file matches this pattern.")
    return root, sorted(files)


def _matches(root: Path, pattern: Path) -> list[Path]:
    """Unlike `Path.glob`, this passes over hidden files."""
    return [root / name for name in glob.glob(str(pattern), root_dir=root, recursive=True)]  # noqa: PTH207


def _walk(folder: Path) -> Iterator[Path]:
    """Unlike `rglob`, this fails at a folder that it cannot read. A link to a folder counts as a file."""
    for entry in _entries(folder):
        if not entry.name.startswith((".", "~$", "__MACOSX")):
            yield from _walk(Path(entry)) if entry.is_dir(follow_symlinks=False) else [Path(entry)]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError as error:
        raise SeedTopicError(f"cannot read the folder {folder}: {error.strerror}.") from None


def _results_among(files: list[Path]) -> set[Path]:
    return {
        folder / name
        for folder in {file.parent for file in files}
        for mark, names in _OUR_RESULTS.items()
        if (folder / mark).exists()
        for name in names
    }


def _same(file: Path, other: Path) -> bool:
    return file.resolve() == other.resolve()
