"""Keep the user's work as ordinary seed and label files, which a crash at any moment leaves whole."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from seedtopic.core.dataset import Dataset
from seedtopic.core.files.protection import require_apart
from seedtopic.core.files.publishing import require_writable
from seedtopic.core.files.seed_files import Topics, format_json, read_seeds
from seedtopic.core.files.tables import write_csv
from seedtopic.errors import SeedTopicError
from seedtopic.workbench.tables import labels_table, read_work, sample_table
from seedtopic.workbench.work import Work

SEEDS, LABELS, SAMPLE = WORK_FILES = ("seeds.json", "labels.csv", "audit.csv")
_OWN = ".seedtopic-workbench"
_FIRST_SEEDS = f"{_OWN}/first-seeds.json"
"""It also marks the work files as ours to change."""


def require_apart_from(documents: Path, out: Path) -> None:
    """Files of labels hold texts, so among the documents they would be read as more of them."""
    require_apart([documents], [out / name for name in WORK_FILES])
    if documents.is_dir() and out.resolve().is_relative_to(documents.resolve()):
        raise SeedTopicError(f"{out} lies among the documents. Choose an --out that is outside {documents}.")


def require_other_seeds(seeds: Path, out: Path) -> None:
    if (out / SEEDS).exists() and seeds.samefile(out / SEEDS):
        raise SeedTopicError(
            f"The workbench would change your input, {seeds}. "
            "Choose another --out, or leave out --seeds to resume earlier work."
        )


class Folder:
    def __init__(self, path: Path, dataset: Dataset) -> None:
        self.path, self._dataset = path, dataset
        self._writing, self._written = path / _OWN / "writing", path / _OWN / "written"
        self._saved: Work | None = None
        self._stamps: dict[str, tuple[int, int]] = {}

    @contextmanager
    def opened(self, seeds: Topics | None) -> Iterator[Work]:
        """The work to resume, or else a new one from these seeds. No other workbench can then open it."""
        require_writable(self.path, WORK_FILES, overwrite=True)
        if not (self.path / _FIRST_SEEDS).exists():
            self._require_no_strangers()
        (self.path / _OWN).mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / _OWN / "lock").acquire(timeout=0)
        except Timeout:
            raise SeedTopicError(
                f"Another workbench is using {self.path}. Open its page, or choose another --out."
            ) from None
        with lock:
            self._move_into_place()
            yield self._resumed(seeds) if (self.path / SEEDS).exists() else self._started(seeds or {})

    def save(self, work: Work) -> None:
        """The changed files are written to the side. One rename then settles that they all count."""
        try:
            self._move_into_place()
            self._require_untouched()
            before = self._saved
            shutil.rmtree(self._writing, ignore_errors=True)
            self._writing.mkdir(parents=True)
            if before is None or list(work.seeds.items()) != list(before.seeds.items()):
                (self._writing / SEEDS).write_text(format_json(work.seeds) if work.seeds else "{}\n", "utf-8")
            for name, table in ((LABELS, labels_table), (SAMPLE, sample_table)):
                rows = table(work, self._dataset)
                if before is None or not rows.equals(table(before, self._dataset)):
                    write_csv([rows], self._writing / name)
            for file in self._writing.iterdir():
                with file.open("rb+") as opened:
                    os.fsync(opened.fileno())
            self._writing.rename(self._written)
            self._saved = None  # if the next step fails, the next save writes every file
            self._move_into_place()
        except OSError as error:
            raise SeedTopicError(f"Cannot save to {self.path}: {error.strerror or error}.") from error
        self._saved = work

    def _started(self, seeds: Topics) -> Work:
        self._require_no_strangers()
        (self.path / _FIRST_SEEDS).write_text(json.dumps(seeds))
        self.save(work := Work(seeds))
        return work

    def _resumed(self, given: Topics | None) -> Work:
        file = self.path / SEEDS
        seeds = {} if file.read_bytes().strip() == b"{}" else read_seeds(file)
        if given not in (None, seeds, json.loads((self.path / _FIRST_SEEDS).read_text())):
            raise SeedTopicError(
                f"{self.path} holds work that started from other seeds. "
                "Leave out --seeds to resume it, or choose another --out."
            )
        self._saved = read_work(seeds, self.path / LABELS, self.path / SAMPLE, self._dataset)
        self._stamps = self._current_stamps()
        return self._saved

    def _move_into_place(self) -> None:
        if self._written.exists():
            for file in list(self._written.iterdir()):
                file.replace(self.path / file.name)
                self._stamps = self._current_stamps()
            self._written.rmdir()

    def _current_stamps(self) -> dict[str, tuple[int, int]]:
        found = {name: file.stat() for name in WORK_FILES if (file := self.path / name).exists()}
        return {name: (status.st_mtime_ns, status.st_size) for name, status in found.items()}

    def _require_untouched(self) -> None:
        stamps = self._current_stamps()
        if changed := [name for name in stamps if stamps[name] != self._stamps.get(name)]:
            raise SeedTopicError(
                f"{self.path / changed[0]} was changed by another program, so this edit was not saved. "
                "Start the workbench again to read it."
            )
        if stamps != self._stamps:  # a file was deleted
            self._saved = None

    def _require_no_strangers(self) -> None:
        for name in WORK_FILES:
            if os.path.lexists(self.path / name):
                raise SeedTopicError(
                    f"The workbench would change {self.path / name}, which is not its own. "
                    "Choose another --out."
                )
