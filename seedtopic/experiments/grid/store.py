"""A grid's folder. Each cell is written whole as it finishes, which is what lets a grid resume."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from seedtopic.core.files.publishing import publishing, require_writable
from seedtopic.core.storage import MODEL_FILES, MODEL_FOLDER
from seedtopic.errors import SeedTopicError
from seedtopic.experiments.grid.worker import Outcome

SUMMARY_FILES = ("results.csv", "summary.md", "summary.tex", "summary.png", "topics.md")
_RESULT, _STATE = "result.json", "grid.json"


class GridFolder:
    def __init__(self, folder: Path, *, overwrite: bool) -> None:
        self.folder = folder
        self._state: dict[str, Any] = _read_json(folder / _STATE) or {}
        # Summaries are ours to replace only in a folder that a grid has claimed.
        require_writable(folder, [*SUMMARY_FILES, _STATE], overwrite=overwrite or bool(self._state))

    def finished(self, key: str) -> Outcome | None:
        """A cell's outcome without its model, unless it is missing, failed or was cut off."""
        result = _read_json(self._cell(key) / _RESULT)
        return Outcome(**result) if result and result.get("error", "") is None else None

    def model(self, key: str) -> dict[str, bytes]:
        files = {name: self._cell(key) / MODEL_FOLDER / name for name in MODEL_FILES}
        return (
            {name: file.read_bytes() for name, file in files.items()}
            if all(map(Path.exists, files.values()))
            else {}
        )

    def save(self, outcome: Outcome, resolved_config: str) -> None:
        if outcome.error and self.finished(outcome.key):
            raise SeedTopicError(
                f"The cell {outcome.key} failed this time, and keeps its result: {outcome.error}"
            )
        files = {f"{MODEL_FOLDER}/{name}": content for name, content in outcome.model.items()}
        # The result comes last, so that it is there only if the rest is.
        files |= {"config.gin": resolved_config.encode(), _RESULT: _json(vars(replace(outcome, model={})))}
        _write(self._cell(outcome.key), files)

    def run_id(self, name: str) -> str | None:
        """The MLflow run of a cell or of the grid."""
        return self._state.get("runs", {}).get(name)

    def remember(self, run_ids: Mapping[str, str | None]) -> None:
        self._state["runs"] = self._state.get("runs", {}) | dict(run_ids)
        _write(self.folder, {_STATE: _json(self._state)})

    def write_summaries(self, files: Mapping[str, bytes]) -> None:
        _write(self.folder, files)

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
