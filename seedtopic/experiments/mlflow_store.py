"""Which MLflow store and experiment a run goes to, and the upkeep of that store."""

import os
import signal
import socket
import sqlite3
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import unquote

URI_VARIABLE = "MLFLOW_TRACKING_URI"
_EXPERIMENT_ID = "MLFLOW_EXPERIMENT_ID"
_SQLITE, _ARTIFACTS = "sqlite:///", "mlartifacts"
# Read by MLflow when it is imported. Left alone, it phones home, and waits four minutes for a dead server.
_SETTINGS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
}


def callers_uri() -> str | None:
    """The store that the calling program has chosen, or is at work in."""
    mlflow = sys.modules.get("mlflow")
    if mlflow and (mlflow.active_run() or os.environ.get(_EXPERIMENT_ID)):
        return mlflow.get_tracking_uri()
    return os.environ.get(URI_VARIABLE) or None


def uri_in(folder: Path) -> str:
    """SQLAlchemy reads the path as part of a URL."""
    return _SQLITE + str(folder.absolute() / "mlflow.db").replace("%", "%25").replace("?", "%3F")


def process_tags() -> dict[str, str]:
    return {"process.host": socket.gethostname(), "process.id": str(os.getpid())}


@contextmanager
def uninterrupted(uri: str) -> Iterator[None]:
    """Ctrl-C waits for a local database, which it would otherwise leave locked or half made."""
    caught: list[int] = []
    with ExitStack() as restore:
        restore.callback(lambda: signal.raise_signal(caught[0]) if caught else None)
        if uri.startswith(_SQLITE) and threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(handler := signal.getsignal(number)):
                    signal.signal(number, lambda received, frame: caught.append(received))
                    restore.callback(signal.signal, number, handler)
        yield


class Store:
    """An open store. Within the caller's own, its active run and its experiment are used."""

    def __init__(self, uri: str) -> None:
        for name, value in _SETTINGS.items():
            os.environ.setdefault(name, value)
        import mlflow  # slow to import

        self.client = mlflow.MlflowClient(uri)
        self.notes: list[str] = []
        """What the user should be told."""
        self._database = None
        if uri.startswith(_SQLITE):
            self._database = Path(unquote(uri.removeprefix(_SQLITE).partition("?")[0])).absolute()
        is_callers = uri == callers_uri()
        active = self._active_run(mlflow) if is_callers else None
        self.active_run: str | None = active and active.info.run_id
        chosen = os.environ.get(_EXPERIMENT_ID) if is_callers else None
        if experiment_id := active.info.experiment_id if active else chosen:
            self.experiment = self._live_experiment(self.client.get_experiment(experiment_id).name)
        else:
            self.experiment = self._live_experiment(os.environ.get("MLFLOW_EXPERIMENT_NAME") or "seedtopic")
        self._follow_move()
        self._close_abandoned_runs()

    def runs(self, condition: str) -> Iterator[Any]:
        page = self.client.search_runs([self.experiment], condition)
        yield from page
        while page.token:
            page = self.client.search_runs([self.experiment], condition, page_token=page.token)
            yield from page

    def _active_run(self, mlflow: Any) -> Any:
        inherited = os.environ.get("MLFLOW_RUN_ID")
        return mlflow.active_run() or (self.client.get_run(inherited) if inherited else None)

    def _live_experiment(self, name: str) -> str:
        """A deleted experiment keeps its name, and restoring it would bring back what the user threw away."""
        # By default, a database's artifacts would land in whichever folder is current.
        artifacts = self._database and self._database.with_name(_ARTIFACTS).as_uri()
        for number in count(1):
            candidate = name if number == 1 else f"{name}-{number}"
            experiment = self.client.get_experiment_by_name(candidate)
            if experiment is None or experiment.lifecycle_stage == "active":
                break
        if experiment:
            return experiment.experiment_id
        if candidate != name:
            self.notes.append(f"The MLflow experiment {name!r} was deleted, so runs now go to {candidate!r}.")
        return self.client.create_experiment(candidate, artifacts)

    def _follow_move(self) -> None:
        """MLflow stores absolute paths, and has no call to change them once a folder is moved or copied."""
        if self._database is None:
            return
        here = self._database.with_name(_ARTIFACTS)
        stored, new = self.client.get_experiment(self.experiment).artifact_location, here.as_uri()
        if stored == new or not (stored.startswith("file:") and stored.endswith(f"/{_ARTIFACTS}")):
            return
        from mlflow.tracking._tracking_service import utils
        from mlflow.utils.file_utils import local_file_uri_to_path

        if Path(local_file_uri_to_path(stored)).exists() and not here.exists():
            return  # the database moved alone
        with closing(sqlite3.connect(self._database, timeout=20)) as database, database:
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"new": new, "old": stored},
                )
        # This process may have written to the old place, which MLflow would then remember.
        getattr(utils, "_artifact_repos_cache", {}).clear()

    def _close_abandoned_runs(self) -> None:
        """A process that is killed outright cannot close its runs, so the next one on its machine does."""
        import psutil

        for run in list(self.runs("attributes.status = 'RUNNING'")):
            tags = run.data.tags
            if tags.get("process.host") == socket.gethostname() and not psutil.pid_exists(
                int(tags["process.id"])
            ):
                self.client.set_terminated(run.info.run_id, "KILLED")
