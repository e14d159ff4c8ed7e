"""A grid in MLflow."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from seedtopic.core.monitor import Curves
from seedtopic.core.storage import MANIFEST
from seedtopic.experiments.grid.jobs import Job
from seedtopic.experiments.grid.plan import Cell, Plan
from seedtopic.experiments.grid.store import GridFolder
from seedtopic.experiments.grid.worker import Outcome
from seedtopic.experiments.provenance import plugin_files, plugin_tags
from seedtopic.experiments.tracking import PARENT_TAG, Run, Tracker, saved_curves, status_after
from seedtopic.registry.sources import all_plugins


@dataclass
class _Child:
    name: str
    key: str
    superseded: str = "false"


class GridRuns:
    """A parent run with a child for each cell. No worker writes. It catches up after an outage."""

    def __init__(self, plan: Plan, folder: GridFolder, source: Mapping[str, str], *, is_shard: bool) -> None:
        self._plan, self._folder, self._source = plan, folder, source
        self._tracker = Tracker(folder.folder)
        # SQLite is not safe on the network drive that shards share, so their runs wait for the summary.
        self._tracker.is_off = is_shard and self._tracker.uri.startswith("sqlite:")
        self._parent: str | None = None
        self._children: dict[str, _Child] = {}
        self._by_stamp: dict[str, str] = {}
        self._open: dict[str, str] = {}
        """The run of each cell that is training."""
        self._left_open: dict[str, str] = {}
        self._current: set[str] = set()
        self._names: set[str] = set()

    def __enter__(self) -> Self:
        name, plugins = self._plan.file.stem, all_plugins()
        files = {self._plan.file.name: self._plan.text.encode(), **plugin_files(plugins)}
        tags = {"mlflow.source.name": str(self._plan.file), **self._source, **plugin_tags(plugins)}
        with self._folder.shared_state() as state:
            earlier = state["runs"].get(f"grid {name}")
            is_there = earlier and self._tracker.find(f"attributes.run_id = '{earlier}'")
            run = Run(name, tags=tags, files=files, status="RUNNING")
            self._parent = self._tracker.log(run, resume=earlier if is_there else None)
            state["runs"][f"grid {name}"] = self._parent or earlier
        for found in self._tracker.find(f"tags.`{PARENT_TAG}` = '{self._parent}'"):
            marks, run_id = found.data.tags, found.info.run_id
            child = _Child(found.info.run_name, marks.get("cell", ""), marks.get("superseded", ""))
            self._children[run_id] = child
            if found.info.status == "RUNNING":
                self._left_open[run_id] = child.key
            else:
                self._by_stamp[marks.get("result", "")] = run_id
        self._tracker.give_warnings()
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error:
            for run_id in self._open.values():
                self._tracker.mark(run_id, status="KILLED")
            if self._parent:
                self._tracker.mark(self._parent, status=status_after(error))
            self._mark_superseded()

    def open(self, cell: Cell, job: Job) -> None:
        for run_id in [run_id for run_id, key in self._left_open.items() if key == job.key]:
            self._tracker.mark(run_id, status="KILLED")
        if opened := self._tracker.log(self._describe(cell, job), parent=self._parent):
            self._open[job.key], self._children[opened] = opened, _Child(cell.name, job.key)

    def add_curves(self, key: str, curves: Curves) -> None:
        if key in self._open:
            self._tracker.log(Run("", curves=curves, status="RUNNING"), resume=self._open[key])

    def close(self, cell: Cell, job: Job, outcome: Outcome, *, is_current: bool = True) -> None:
        """Log an outcome, unless the store has it. The cell's other runs are then superseded."""
        if self._tracker.is_off:
            return
        if outcome.stamp not in self._by_stamp:
            opened = self._open.pop(job.key, None)
            run_id = self._tracker.log(self._finished(cell, job, outcome), parent=self._parent, resume=opened)
            self._tracker.give_warnings()
            if run_id is None:
                return
            self._by_stamp[outcome.stamp], self._children[run_id] = run_id, _Child(cell.name, job.key)
        if is_current:
            self._current.add(self._by_stamp[outcome.stamp])
            self._names.add(cell.name)

    def finish(self, files: Mapping[str, bytes]) -> None:
        self._mark_superseded()
        self._tracker.log(Run("", files=files), resume=self._parent)
        self._tracker.announce()

    def _mark_superseded(self) -> None:
        """A run is superseded once its cell's result is another run's. It can become current again."""
        keys = {self._children[run_id].key for run_id in self._current}
        for run_id, child in self._children.items():
            if run_id in self._current or child.name in self._names or child.key in keys:
                wanted = "false" if run_id in self._current else "true"
                if child.superseded != wanted:
                    self._tracker.mark(run_id, superseded=wanted)

    def _describe(self, cell: Cell, job: Job) -> Run:
        fingerprints = {f"fingerprint.{name}": value for name, value in job.fingerprints.items()}
        tags = {"cell": job.key, "superseded": "false", "mlflow.source.name": str(self._plan.file)}
        return Run(
            cell.name,
            job.config.parameters | {"device": job.device, "threads": job.threads} | cell.labels,
            tags | fingerprints | plugin_tags(job.used_plugins) | dict(self._source),
            resolved_config=job.resolved_config,
            # Each cell keeps its own copies, since the parent's are replaced when the grid is edited.
            files={self._plan.file.name: self._plan.text.encode(), **plugin_files(job.used_plugins)},
            status="RUNNING",
        )

    def _finished(self, cell: Cell, job: Job, outcome: Outcome) -> Run:
        run = self._describe(cell, job)
        model = outcome.model or (self._folder.model(job.key) if outcome.top_words else {})
        manifest = json.loads(model[MANIFEST]) if model else {"history": {}, "provenance": {}}
        failure = {"traceback.txt": outcome.traceback.encode(errors="replace")} if outcome.traceback else {}
        tags = {"result": outcome.stamp} | ({"error": outcome.error} if outcome.error else {})
        return replace(
            run,
            tags={**run.tags, **outcome.source, **tags},
            metrics=outcome.metrics,
            curves=saved_curves(manifest["history"], manifest["provenance"]),
            top_words=outcome.top_words,
            model=model,
            files={**run.files, **failure},
            status="FAILED" if outcome.error else "FINISHED",
        )
