"""Log runs to MLflow. A store that fails costs the user a warning, and never a result."""

import json
import logging
import math
import os
import re
import shlex
import tempfile
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seedtopic.core.kinds.base import History
from seedtopic.core.storage import model_files
from seedtopic.errors import warn
from seedtopic.evaluation.evidence import Evidence
from seedtopic.evaluation.summary import evaluate
from seedtopic.experiments.provenance import documents_fingerprint, fingerprint, versions
from seedtopic.experiments.pyfunc import write_pyfunc

logger = logging.getLogger(__name__)
URI_VARIABLE = "MLFLOW_TRACKING_URI"
_MOST_STEPS_LOGGED = 250
_MOST_DOCUMENTS_MEASURED = 100_000
# Read by MLflow when it is imported. Left alone, it phones home, and waits four minutes for a dead server.
_SETTINGS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
}


@dataclass(frozen=True)
class Run:
    """All that is logged of one fit, or of a grid."""

    name: str
    parameters: Mapping[str, object] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    history: History = field(default_factory=dict)
    resolved_config: str = ""
    top_words: Mapping[str, list[str]] = field(default_factory=dict)
    model: Mapping[str, bytes] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    status: str = "FINISHED"


class Tracker:
    """Tracks to `uri`, or else to MLFLOW_TRACKING_URI, or else to mlflow.db in `folder`."""

    def __init__(self, folder: Path, uri: str | None = None) -> None:
        self.uri = uri or os.environ.get(URI_VARIABLE) or f"sqlite:///{folder.absolute() / 'mlflow.db'}"
        self.failed = False
        self._client: Any = None

    def log(self, run: Run, *, parent: str | None = None, resume: str | None = None) -> str | None:
        """Returns the run's id, or None once the store has failed. `resume` adds to an earlier run."""
        if not self.failed:
            with self._failure_as_warning():
                return self._log(run, parent, resume)
        return None

    def has(self, run_id: str | None) -> bool:
        if run_id and not self.failed:
            with self._failure_as_warning():
                self._connect()
                found = self._client.search_runs([self._experiment], f"attributes.run_id = '{run_id}'")
                return bool(found)
        return False

    def announce(self) -> None:
        if not self.failed and self.uri.startswith("sqlite:"):
            logger.info(
                "Tracked in MLflow. To browse: mlflow ui --backend-store-uri %s", shlex.quote(self.uri)
            )
        elif not self.failed:
            logger.info("Tracked in MLflow at %s", _without_password(self.uri))

    def _connect(self) -> None:
        if self._client:
            return
        for name, value in _SETTINGS.items():
            os.environ.setdefault(name, value)
        from mlflow import MlflowClient  # slow to import

        client, name = MlflowClient(self.uri), os.environ.get("MLFLOW_EXPERIMENT_NAME", "seedtopic")
        # By default, a database's artifacts would land in whichever folder is current.
        database = self.uri.partition("sqlite:///")[2]
        artifacts = Path(database).absolute().with_name("mlartifacts").as_uri() if database else None
        experiment = client.get_experiment_by_name(name)
        self._experiment = (
            experiment.experiment_id if experiment else client.create_experiment(name, artifacts)
        )
        self._client = client

    def _log(self, run: Run, parent: str | None, resume: str | None) -> str:
        self._connect()
        from mlflow.entities import Metric, Param

        tags = {**{f"version.{name}": number for name, number in versions().items()}, **run.tags}
        tags |= {"mlflow.parentRunId": parent} if parent else {}
        run_id = resume or self._client.create_run(self._experiment, tags=tags, run_name=run.name).info.run_id
        now = int(1000 * time.time())
        metrics = [
            Metric(_key(name), value, now, 0) for name, value in run.metrics.items() if value is not None
        ]
        for name, losses in run.history.items():
            steps = {*range(0, len(losses), math.ceil(len(losses) / _MOST_STEPS_LOGGED)), len(losses) - 1}
            metrics += [Metric(_key(f"loss/{name}"), losses[step], now, step + 1) for step in sorted(steps)]
        parameters = {**_bindings(run.resolved_config), **run.parameters}
        self._client.log_batch(
            run_id, metrics, [Param(_key(k), str(v)[:6000]) for k, v in parameters.items()]
        )
        with _artifacts(run) as folder:
            self._client.log_artifacts(run_id, str(folder))
        (self._client.update_run if run.status == "RUNNING" else self._client.set_terminated)(
            run_id, run.status
        )
        return run_id

    @contextmanager
    def _failure_as_warning(self) -> Iterator[None]:
        try:
            # MLflow warns about its own code as it loads.
            with warnings.catch_warnings(action="ignore"):
                yield
        except Exception as error:  # from MLflow, its HTTP client or its database driver
            self.failed = True
            reason = str(error).partition("\n")[0][:300]
            warn(
                _without_password(
                    f"MLflow tracking at {self.uri} failed ({reason}). The results are not affected."
                )
            )


def track_fit(evidence: Evidence, folder: Path, uri: str | None = None) -> str | None:
    """Log a single fit, with its metrics on the documents that it was given."""
    fitted, tracker = evidence.fitted, Tracker(folder, uri)
    fingerprints = {
        "fingerprint.data": documents_fingerprint(evidence.assignments.dataset.source),
        "fingerprint.seeds": fingerprint(fitted.seeds.as_typed()),
    }
    parameters, config = fitted.provenance["parameters"], fitted.provenance["resolved_config"]
    name, scores = Path(parameters["config"]).stem, evaluate(evidence.at_most(_MOST_DOCUMENTS_MEASURED))
    run = Run(
        name,
        parameters,
        fingerprints,
        scores,
        fitted.history,
        config,
        fitted.top_words(10),
        model_files(fitted),
    )
    run_id = tracker.log(run)
    tracker.announce()
    return run_id


@contextmanager
def _artifacts(run: Run) -> Iterator[Path]:
    files = dict(run.files)
    if run.resolved_config:
        files["config.gin"] = run.resolved_config.encode()
    if run.top_words:
        files["top_words.json"] = json.dumps(run.top_words, indent=1, ensure_ascii=False).encode()
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in files.items():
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
