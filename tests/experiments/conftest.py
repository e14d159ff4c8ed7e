import json
import shutil

import pytest
from mlflow import MlflowClient

from seedtopic.experiments import tracking
from seedtopic.experiments.grid import backends
from seedtopic.experiments.mlflow_store import uri_in
from support import GRID, SEEDS, planted, write_rows


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        {"id": n, "text": text, "label": label, "guess": label, "split": "train" if n < 210 else "test"}
        for n, (text, label) in enumerate(zip(*planted(), strict=True))
    ]
    write_rows(tmp_path / "docs.jsonl", rows)
    (tmp_path / "seeds.json").write_text(json.dumps(SEEDS))
    (tmp_path / "grid.toml").write_text(GRID)


@pytest.fixture
def untracked(monkeypatch):
    """Leaves out MLflow, which has tests of its own."""
    monkeypatch.setattr(tracking.Tracker, "log", lambda *_, **__: None)
    monkeypatch.setattr(tracking.Tracker, "find", lambda *_: [])


@pytest.fixture
def fitted(monkeypatch, untracked):
    """The keys of the cells that were trained in this process."""
    keys, run_task = [], backends.run_task

    def note_and_run(task, *others):
        keys.extend([] if task.trained else [task.job.key])
        return run_task(task, *others)

    monkeypatch.setattr(backends, "run_task", note_and_run)
    return keys


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    folder = tmp_path_factory.mktemp("database")
    MlflowClient(uri_in(folder)).search_experiments()
    return folder / "mlflow.db"


@pytest.fixture
def store(tmp_path, empty_database):
    """Creating a database takes seconds, so each test gets a copy."""

    def store(folder):
        folder.mkdir(exist_ok=True)
        shutil.copy(empty_database, folder / "mlflow.db")
        return MlflowClient(uri_in(folder))

    return store
