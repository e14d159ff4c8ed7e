"""Write results to the side, then move them into place."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import SoftFileLock, Timeout

from seedtopic.errors import SeedTopicError

_LOCK, _LOCK_SECONDS = ".seedtopic-lock", 60


def require_writable(folder: Path, names: Sequence[str], *, overwrite: bool) -> None:
    """Refuse now what `publishing` would refuse, so that no work is wasted."""
    for target in (folder / name for name in names):
        if target.is_dir():
            raise SeedTopicError(f"Cannot write {target}: it is a folder. Choose another place.")
        if os.path.lexists(target) and not overwrite:
            raise SeedTopicError(
                f"{target} already exists. Choose another place, or replace it with --overwrite "
                "(in Python, overwrite=True)."
            )
        parent = next(parent for parent in target.absolute().parents if parent.exists())
        if not (parent.is_dir() and os.access(parent, os.W_OK)):
            raise SeedTopicError(f"Cannot write {target}: {parent} is not a writable folder.")


@contextmanager
def publishing(folder: Path, names: Sequence[str], *, overwrite: bool) -> Iterator[Path]:
    """Yield a staging folder. The files `names` written there then replace those in `folder`.

    If anything fails, the earlier files are left or put back. No other file in `folder` is touched.
    """
    require_writable(folder, names, overwrite=overwrite)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".seedtopic-", dir=folder))
        new, previous = scratch / "new", scratch / "previous"
        try:
            for name in names:
                (new / name).parent.mkdir(parents=True, exist_ok=True)
            yield new
            _flush(new, names)
            # Another run may have finished while this one was writing, or be finishing now.
            with SoftFileLock(folder / _LOCK, timeout=_LOCK_SECONDS):
                require_writable(folder, names, overwrite=overwrite)
                _swap(new, folder, previous, names)
            shutil.rmtree(previous)
        finally:
            # A file still in `previous` could not be put back, and is the only copy.
            if not any(os.path.lexists(previous / name) for name in names):
                shutil.rmtree(scratch, ignore_errors=True)
    except Timeout:
        raise SeedTopicError(
            f"Cannot write to {folder}: another run is writing there. If none is, delete {folder / _LOCK}."
        ) from None
    except OSError as error:
        raise SeedTopicError(f"Cannot write to {folder}: {error.strerror or error}.") from error


def _flush(folder: Path, names: Sequence[str]) -> None:
    for name in names:
        with (folder / name).open("rb+") as file:
            os.fsync(file.fileno())


def _swap(new: Path, folder: Path, previous: Path, names: Sequence[str]) -> None:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (previous / name).parent.mkdir(parents=True, exist_ok=True)
    try:
        # All old files leave before any new one arrives, so that two results never mix.
        for name in names:
            if os.path.lexists(folder / name):
                (folder / name).replace(previous / name)
        for name in names:
            (new / name).replace(folder / name)
    except BaseException:
        for name in names:
            if not (new / name).exists():
                (folder / name).unlink()
            if os.path.lexists(previous / name):
                (previous / name).replace(folder / name)
        raise
