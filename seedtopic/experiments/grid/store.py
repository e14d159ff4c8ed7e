"""A grid's folder. Each cell is written whole as it finishes, which is what lets a grid resume."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from seedtopic.core.files.publishing import publishing, require_writable
from seedtopic.core.storage import MODEL_FILES, MODEL_FOLDER
from seedtopic.errors import SeedTopicError
from seedtopic.experiments.checkpoint_files import CheckpointFile
from seedtopic.experiments.grid.jobs import Job
from seedtopic.experiments.grid.worker import Outcome, Task
from seedtopic.registry.file_watch import have_changed

SUMMARY_FILES = (
    *("results.csv", "summary.md", "summary.tex", "summary.png", "topics.md"),
    *("tables.md", "tables.tex", "comparisons.csv", "trials.csv"),
)
_RESULT, _TRACEBACK, _STATE = "result.json", "traceback.txt", "grid.json"


class GridFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def claim(self, *, overwrite: bool) -> None:
        """Summaries are ours to replace only in a folder that a grid has claimed."""
        require_writable(self.folder, [_STATE], overwrite=True)
        with self.shared_state() as state:
            require_writable(self.folder, [*SUMMARY_FILES, _STATE], overwrite=overwrite or bool(state))
            state.setdefault("runs", {})

    @contextmanager
    def shared_state(self) -> Iterator[dict[str, Any]]:
        """What belongs to the whole grid, to read and change. Shards take turns."""
        lock = FileLock(self.folder / "grid.lock")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except (OSError, NotImplementedError) as error:
            raise SeedTopicError(f"Cannot write to {self.folder}: {error}.") from None
        try:
            state = self.state()
            yield state
            if state != self.state():
                self.write({_STATE: _json(state)})
        finally:
            lock.release()

    def state(self) -> dict[str, Any]:
        return _read_json(self.folder / _STATE) or {}

    def stored(self, job: Job) -> Outcome | None:
        """The cell's outcome without its model, good or failed, unless it is missing or out of date."""
        outcome = self._of_this_fit(job)
        return (
            outcome if outcome and (outcome.metrics_mark == job.metrics_mark or not outcome.metrics) else None
        )

    def finished(self, job: Job) -> Outcome | None:
        outcome = self.stored(job)
        return None if outcome is None or outcome.error else outcome

    def task(self, job: Job) -> Task:
        """The job with whatever spares it work: a model that only needs measuring, or a checkpoint."""
        earlier = self._of_this_fit(job)
        if earlier and earlier.can_be_measured_again and (model := self.model(job.key)):
            return Task(job, trained=replace(earlier, model=model))
        return Task(job, self.checkpoint(job.key).load())

    def checkpoint(self, key: str) -> CheckpointFile:
        return CheckpointFile(self._cell(key) / "checkpoint")

    def model(self, key: str) -> dict[str, bytes]:
        files = {name: self._cell(key) / MODEL_FOLDER / name for name in MODEL_FILES}
        return (
            {name: file.read_bytes() for name, file in files.items()}
            if all(map(Path.exists, files.values()))
            else {}
        )

    def save(self, outcome: Outcome, resolved_config: str) -> None:
        files = {f"{MODEL_FOLDER}/{name}": content for name, content in outcome.model.items()}
        # The result comes last, so that it is there only if the rest is.
        files |= {"config.gin": resolved_config.encode(), _RESULT: _json(vars(replace(outcome, model={})))}
        _write(self._cell(outcome.key), files)
        self.save_traceback(outcome)
        if outcome.model:
            self.checkpoint(outcome.key).discard()

    def save_traceback(self, outcome: Outcome) -> None:
        if outcome.traceback:
            _write(self._cell(outcome.key), {_TRACEBACK: outcome.traceback.encode(errors="replace")})
        else:
            (self._cell(outcome.key) / _TRACEBACK).unlink(missing_ok=True)

    def write(self, files: Mapping[str, bytes]) -> None:
        _write(self.folder, files)

    def _of_this_fit(self, job: Job) -> Outcome | None:
        result = _read_json(self._cell(job.key) / _RESULT)
        if not result or "stamp" not in result or have_changed(result["files_read"]):
            return None
        return Outcome(**result)

    def _cell(self, key: str) -> Path:
        return self.folder / "cells" / key


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    with publishing(folder, list(files), overwrite=True) as staging:
        for name, content in files.items():
            (staging / name).write_bytes(content)


def _json(data: object) -> bytes:
    return json.dumps(data, indent=1).encode()


def _read_json(file: Path) -> dict[str, Any] | None:
    try:
        data = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None
    return data if isinstance(data, dict) else None
