"""Log runs to MLflow. A store that fails costs the user a warning, and never a result."""

import json
import logging
import re
import shlex
import tempfile
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from seedtopic.core.monitor import Curves, loss_curves, new_points
from seedtopic.core.storage import model_files
from seedtopic.errors import warn
from seedtopic.evaluation.evidence import Evidence
from seedtopic.evaluation.summary import evaluate
from seedtopic.experiments.mlflow_store import Store, callers_uri, process_tags, uninterrupted, uri_in
from seedtopic.experiments.provenance import (
    commit_tags,
    documents_fingerprint,
    fingerprint,
    plugin_files,
    plugin_tags,
    versions,
)
from seedtopic.experiments.pyfunc import write_pyfunc
from seedtopic.registry.sources import all_plugins

logger = logging.getLogger(__name__)
PARENT_TAG = "mlflow.parentRunId"
_MOST_DOCUMENTS_MEASURED = 100_000


@dataclass(frozen=True)
class Run:
    """All that is logged of one fit or of a grid, or what is added to that."""

    name: str
    parameters: Mapping[str, object] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    curves: Curves = field(default_factory=dict)
    resolved_config: str = ""
    top_words: Mapping[str, list[str]] = field(default_factory=dict)
    model: Mapping[str, bytes] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    status: str = "FINISHED"


class Tracker:
    """Tracks to `uri`, or else to the caller's store, or else to mlflow.db in `folder`."""

    def __init__(self, folder: Path, uri: str | None = None) -> None:
        self.uri = uri or callers_uri() or uri_in(folder)
        self.is_off = False
        """Set once the store has failed."""
        self._warnings: list[str] = []
        self._last_steps: dict[str, dict[str, int]] = {}

    def log(self, run: Run, *, parent: str | None = None, resume: str | None = None) -> str | None:
        """Returns the run's id, or None once the store has failed. `resume` adds to an earlier run."""
        if not self.is_off:
            with self._guarded():
                return self._log(run, parent, resume)
        return None

    def find(self, condition: str) -> list[Any]:
        """The experiment's runs that meet a condition in MLflow's search syntax."""
        if not self.is_off:
            with self._guarded():
                return list(self._store.runs(condition))
        return []

    def mark(self, run_id: str, *, status: str | None = None, **tags: str) -> None:
        if not self.is_off:
            with self._guarded():
                for name, value in tags.items():
                    self._store.client.set_tag(run_id, name, value)
                if status:
                    self._store.client.set_terminated(run_id, status)

    def give_warnings(self) -> None:
        """They wait for this call, since they would otherwise pass for those of the fit that was running."""
        while self._warnings:
            warn(_without_password(self._warnings.pop(0)))

    def announce(self) -> None:
        self.give_warnings()
        if not self.is_off and self.uri.startswith("sqlite:"):
            logger.info(
                "Tracked in MLflow. To browse: mlflow ui --backend-store-uri %s", shlex.quote(self.uri)
            )
        elif not self.is_off:
            logger.info("Tracked in MLflow at %s", _without_password(self.uri))

    @cached_property
    def _store(self) -> Store:
        store = Store(self.uri)
        self._warnings += store.notes
        return store

    def _log(self, run: Run, parent: str | None, run_id: str | None) -> str:
        store, client = self._store, self._store.client
        from mlflow.entities import Metric, Param, RunTag

        if run_id is None:
            tags = {f"version.{name}": number for name, number in versions().items()}
            tags |= {PARENT_TAG: above} if (above := parent or store.active_run) else {}
            run_id = client.create_run(store.experiment, tags=tags, run_name=run.name).info.run_id
        is_first = run_id not in self._last_steps
        curves, now = new_points(run.curves, self._last_steps.setdefault(run_id, {})), int(1000 * time.time())
        curves |= {name: [(0, value)] for name, value in run.metrics.items() if value is not None}
        parameters = {**_bindings(run.resolved_config), **run.parameters}
        client.log_batch(
            run_id,
            [
                Metric(_key(name), value, now, step)
                for name, points in curves.items()
                for step, value in points
            ],
            [Param(_key(name), str(value)[:6000]) for name, value in parameters.items()],
            [
                RunTag(name, text[:5000])
                for name, text in {**(process_tags() if is_first else {}), **run.tags}.items()
            ],
        )
        with _artifacts(run) as folder:
            if any(folder.iterdir()):
                client.log_artifacts(run_id, str(folder))
        if run.status != "RUNNING":
            client.set_terminated(run_id, run.status)
        elif is_first:
            client.update_run(run_id, run.status)
        return run_id

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            # MLflow warns about its own code as it loads.
            with uninterrupted(self.uri), warnings.catch_warnings(action="ignore"):
                yield
        except Exception as error:  # from MLflow, its HTTP client or its database driver
            self.is_off = True
            reason = str(error).partition("\n")[0][:300]
            self._warnings.append(
                f"MLflow tracking at {self.uri} failed ({reason}). The results are not affected."
            )


class TrackedFit:
    """A single fit's run. It opens with the first curves, so that the store cannot hold up a short fit."""

    def __init__(self, config: str | Path, folder: Path, uri: str | None = None) -> None:
        self._name, self._tracker = Path(config).stem, Tracker(folder, uri)
        self.run_id: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error and self.run_id:
            self._tracker.mark(self.run_id, status=status_after(error), error=str(error)[:5000])

    def add_curves(self, curves: Curves) -> None:
        self.run_id = self._tracker.log(Run(self._name, curves=curves, status="RUNNING"), resume=self.run_id)

    def finish(self, evidence: Evidence) -> str | None:
        """Log the fit, with its metrics on the documents that it was given."""
        fitted, plugins = evidence.fitted, all_plugins()
        fingerprints = {
            "fingerprint.data": documents_fingerprint(evidence.assignments.dataset.source),
            "fingerprint.seeds": fingerprint(fitted.seeds.as_typed()),
        }
        run = Run(
            self._name,
            fitted.provenance["parameters"],
            fingerprints | commit_tags(Path()) | plugin_tags(plugins),
            evaluate(evidence.at_most(_MOST_DOCUMENTS_MEASURED)),
            saved_curves(fitted.history, fitted.provenance),
            fitted.provenance["resolved_config"],
            fitted.top_words(10),
            model_files(fitted),
            plugin_files(plugins),
        )
        self.run_id = self._tracker.log(run, resume=self.run_id)
        self._tracker.announce()
        return self.run_id


def status_after(error: BaseException) -> str:
    return "FAILED" if isinstance(error, Exception) else "KILLED"


def saved_curves(history: Mapping[str, list[float]], provenance: Mapping[str, Any]) -> Curves:
    return loss_curves(history) | provenance.get("validation", {})


@contextmanager
def _artifacts(run: Run) -> Iterator[Path]:
    files = dict(run.files)
    if run.resolved_config:
        files["config.gin"] = run.resolved_config.encode()
    if run.top_words:
        files["top_words.json"] = json.dumps(run.top_words, indent=1, ensure_ascii=False).encode()
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in files.items():
            Path(scratch, name).parent.mkdir(exist_ok=True)
            Path(scratch, name).write_bytes(content)
        if run.model:
            write_pyfunc(run.model, Path(scratch, "model"))
        yield Path(scratch)


def _bindings(resolved_config: str) -> dict[str, str]:
    """Each binding of a resolved config, so that MLflow can compare runs by them."""
    text = re.sub(r"\\?\n +", "", resolved_config)
    return dict(re.findall(r"^([\w/.]+) = *(.*)", text, re.MULTILINE))


def _key(name: str) -> str:
    return re.sub(r"[^\w./ -]", "_", name)[:250]


def _without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)
