"""A grid in MLflow."""

import json
from collections.abc import Mapping

from seedtopic.core.monitor import loss_curves
from seedtopic.core.storage import MANIFEST
from seedtopic.experiments.grid.jobs import Job
from seedtopic.experiments.grid.plan import Cell
from seedtopic.experiments.grid.store import GridFolder
from seedtopic.experiments.grid.worker import Outcome
from seedtopic.experiments.tracking import Run, Tracker


class GridRuns:
    """A parent run with a child for each cell. Only this process writes. It catches up after an outage."""

    def __init__(self, name: str, folder: GridFolder) -> None:
        self._name, self._folder, self._tracker = name, folder, Tracker(folder.folder)
        self._parent: str | None = None
        self._logged: set[str] = set()

    def start(self) -> None:
        self._folder.remember({})
        earlier = self._folder.run_id(f"grid {self._name}")
        self._parent = self._tracker.log(
            Run(self._name, status="RUNNING"), resume=earlier if self._has(earlier) else None
        )
        if self._parent:
            self._folder.remember({f"grid {self._name}": self._parent})

    def log(self, cell: Cell, job: Job, outcome: Outcome) -> None:
        if self._tracker.failed or job.key in self._logged or self._has(self._folder.run_id(job.key)):
            return
        model = {} if outcome.error else self._folder.model(job.key)
        run = Run(
            cell.name,
            job.config.parameters | cell.labels,
            {"cell": job.key, **{f"fingerprint.{name}": value for name, value in job.fingerprints.items()}}
            | ({"error": outcome.error[:5000]} if outcome.error else {}),
            outcome.metrics,
            loss_curves(json.loads(model[MANIFEST])["history"]) if model else {},
            job.resolved_config,
            outcome.top_words,
            model,
            status="FAILED" if outcome.error else "FINISHED",
        )
        self._logged.add(job.key)
        self._folder.remember({job.key: self._tracker.log(run, parent=self._parent)})

    def _has(self, run_id: str | None) -> bool:
        return bool(run_id and self._tracker.find(f"attributes.run_id = '{run_id}'"))

    def finish(self, files: Mapping[str, bytes]) -> None:
        self._tracker.log(Run(self._name, files=files), resume=self._parent)
        self._tracker.announce()
