import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import mlflow
import pandas as pd
import pytest
from mlflow import MlflowClient

from seedtopic import SeededTopicModel, SeedTopicWarning, run_grid
from seedtopic.core.storage import model_files
from seedtopic.experiments.grid import backends
from seedtopic.experiments.mlflow_store import uri_in
from seedtopic.experiments.pyfunc import TopicPredictor, write_pyfunc
from seedtopic.experiments.tracking import PARENT_TAG, Run, Tracker
from seedtopic.registry import load_plugin
from support import GRID, SEEDS, planted, read_csv

TEXTS, LABELS = planted()
FIT = "fit", "docs.jsonl", "--seeds", "seeds.json", "--out"


def assert_complete(uri, run_id):
    client = MlflowClient(uri)
    run = client.get_run(run_id)
    assert (run.info.status, run.data.params["random_state"], run.data.params["Trainer.batch_size"]) == (
        "FINISHED",
        "0",
        "640",
    )
    assert {"version.torch", "version.seedtopic", "fingerprint.data", "fingerprint.seeds"} <= set(
        run.data.tags
    )
    assert run.data.metrics["perplexity"] > 1
    assert len(client.get_metric_history(run_id, "loss/reconstruction")) > 20
    assert {file.path for file in client.list_artifacts(run_id)} == {"config.gin", "top_words.json", "model"}
    model = mlflow.pyfunc.load_model(client.download_artifacts(run_id, "model"))
    assert (
        model.predict(pd.DataFrame({"id": map(str, range(240)), "text": TEXTS}))["topic"].tolist() == LABELS
    )
    assert model.predict(["parcel"])["topic"].tolist() == ["delivery"]


def test_python_tracks_to_sqlite_only_when_asked(tmp_path, monkeypatch):
    assert SeededTopicModel(SEEDS).fit(TEXTS).run_id_ is None
    assert not (tmp_path / "mlflow.db").exists()
    uri = f"sqlite:///{tmp_path}/mlflow.db"
    assert_complete(uri, SeededTopicModel(SEEDS, track=True).fit(TEXTS).run_id_)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    assert SeededTopicModel(SEEDS, track=False).fit(TEXTS).run_id_ is None
    SeededTopicModel(SEEDS).fit(TEXTS[1:])
    runs = MlflowClient(uri).search_runs(["1"])
    assert [len({run.data.tags[f"fingerprint.{name}"] for run in runs}) for name in ("data", "seeds")] == [
        2,
        1,
    ]


def test_telemetry_is_off_and_mlflow_is_loaded_only_to_track():
    script = (
        "import os, sys; from seedtopic import SeededTopicModel as Model\n"
        "del os.environ['MLFLOW_DISABLE_TELEMETRY']\n"
        "model = Model({'a': ['ant'], 'b': ['bee']}).fit(['ant', 'bee'])\n"
        "print('mlflow' in sys.modules)\n"
        "model.set_params(track='nowhere://').fit(['ant', 'bee'])\n"
        "print('mlflow' in sys.modules, os.environ['MLFLOW_DISABLE_TELEMETRY'])"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.split() == ["False", "True", "true"]


@pytest.fixture
def server(tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = [
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
        "--backend-store-uri",
        "sqlite:///server.db",
    ]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with subprocess.Popen(
        [sys.executable, "-m", "mlflow", "server", *options], env=environment, start_new_session=True
    ) as process:

        def stop():
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        try:
            for _ in range(900):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0 or process.poll() is not None:
                        break
                time.sleep(0.1)
            yield f"http://me:secret@127.0.0.1:{port}", stop
        finally:
            stop()


@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
def test_a_server_that_goes_away_costs_no_result(run, server, tmp_path, monkeypatch):
    uri, stop = server
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    assert "Tracked in MLflow at http://127.0.0.1" in run(*FIT, "first").err
    assert_complete(uri, MlflowClient(uri).search_runs(["1"])[0].info.run_id)

    run_task, started = backends.run_task, []

    def stop_at_the_second(*arguments):
        started.append(1)
        if len(started) == 2:
            stop()
        return run_task(*arguments)

    monkeypatch.setattr(backends, "run_task", stop_at_the_second)
    (tmp_path / "grid.toml").write_text("[axes]\nrandom_state = [0, 1, 2]")
    grid = "grid", "grid.toml", *FIT[1:], "grid", "--workers", 1
    for messages in (run(*grid).err, run(*FIT, "second").err):
        assert messages.count("warning: MLflow tracking") == 1
        assert "secret" not in messages
    assert [row["status"] for row in read_csv(tmp_path / "grid/results.csv")] == ["ok"] * 3
    assert len(read_csv(tmp_path / "second/documents.csv")) == 240

    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert "0 to run" in run(*grid).err
    assert len(MlflowClient(f"sqlite:///{tmp_path}/grid/mlflow.db").search_runs(["1"])) == 4


def test_a_fits_curves_appear_while_it_trains_and_an_interrupt_closes_its_run(store, tmp_path):
    client, seen = store(tmp_path), []

    def look(curves):
        for run in client.search_runs(["1"]):
            seen.append((run.info.status, len(client.get_metric_history(run.info.run_id, "loss/divergence"))))
            raise KeyboardInterrupt

    model = SeededTopicModel(
        SEEDS, track=True, bindings=["Trainer.steps = 120", "Trainer.validate_every = 10"]
    )
    with pytest.raises(KeyboardInterrupt):
        model.fit(TEXTS, dev=TEXTS, on_curves=look)
    assert seen == [("RUNNING", 10)]
    assert client.search_runs(["1"])[0].info.status == "KILLED"
    model.fit(TEXTS, dev=TEXTS)
    for name, steps in (("loss/divergence", range(1, 121)), ("validation/perplexity", range(10, 121, 10))):
        assert sorted(point.step for point in client.get_metric_history(model.run_id_, name)) == list(steps)


def test_the_callers_experiment_and_run_are_used(store, tmp_path, monkeypatch):
    client = store(tmp_path / "theirs")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri_in(tmp_path / "theirs"))
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "0")  # so that what MLflow sets here is undone
    monkeypatch.setattr(mlflow.tracking.fluent, "_active_experiment_id", None)
    experiment = mlflow.set_experiment("mine").experiment_id
    model = SeededTopicModel(SEEDS, config="seed-match")
    assert client.get_run(model.fit(TEXTS).run_id_).info.experiment_id == experiment
    with mlflow.start_run(experiment_id=client.create_experiment("other")) as active:
        run = client.get_run(model.fit(TEXTS).run_id_)
        assert mlflow.active_run() is active
    assert (run.info.experiment_id, run.data.tags[PARENT_TAG]) == (
        active.info.experiment_id,
        active.info.run_id,
    )


def test_a_grids_runs_in_an_oddly_named_folder_that_is_moved_and_whose_experiment_is_deleted(store, tmp_path):
    def git(*arguments):
        return subprocess.check_output(
            ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments], text=True
        ).strip()

    def grid(folder, steps):
        run_grid(
            "grid.toml",
            folder,
            workers=1,
            repeats=1,
            variants=["base"],
            bindings=[f"Trainer.steps = {steps}"],
        )
        runs = client.search_runs([experiment], "tags.cell != ''")
        return {run.data.params["Trainer.steps"]: run for run in runs}

    git("init", "-q")
    git("add", "grid.toml")
    git("commit", "-qm", "Start")
    first, second, experiment = tmp_path / "a%20b?c", tmp_path / "moved", "1"
    client = store(first)
    run = grid(first, 2)["2"]
    assert (run.data.tags["mlflow.source.git.commit"], run.data.tags["mlflow.source.git.dirty"]) == (
        git("rev-parse", "HEAD"),
        "false",
    )
    assert (first / "mlartifacts" / run.info.run_id / "artifacts/grid.toml").read_text() == GRID
    assert {path.name for path in tmp_path.iterdir() if path.name.startswith("a")} == {first.name}

    first.rename(second)
    client = MlflowClient(uri_in(second))
    assert {steps: run.data.tags["superseded"] for steps, run in grid(second, 4).items()} == {
        "2": "true",
        "4": "false",
    }
    assert {steps: run.data.tags["superseded"] for steps, run in grid(second, 2).items()} == {
        "2": "false",
        "4": "true",
    }
    assert "model" in [file.path for file in client.list_artifacts(run.info.run_id)]
    assert not first.exists()

    client.delete_experiment("1")
    experiment = "2"
    with pytest.warns(SeedTopicWarning, match="was deleted, so runs now go to 'seedtopic-2'"):
        assert list(grid(second, 2)) == ["2"]


def test_the_served_model_keeps_ids_gives_null_and_brings_its_plugin(tmp_path, own_registry):
    (tmp_path / "halves.py").write_text("HALF = 0.5")
    (tmp_path / "mine.py").write_text(
        "import halves, yaml\nfrom seedtopic.components.decoders.plain import PlainDecoder\n"
        "from seedtopic.registry import register\n"
        "@register('decoder', 'Mine')\nclass Mine(PlainDecoder):\n    extra = 'pretrained'"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        load_plugin("mine.py")
        model = SeededTopicModel(SEEDS, bindings=["NeuralModel.decoder = @Mine()"]).fit(TEXTS)
        write_pyfunc(model_files(model._fitted), tmp_path / "served")
    requirements = (tmp_path / "served/requirements.txt").read_text()
    assert "seedtopic[pretrained]==" in requirements
    assert "PyYAML==" in requirements
    (tmp_path / "mine.py").unlink()
    (tmp_path / "halves.py").unlink()
    script = (
        "import mlflow.pyfunc\nfrom mlflow.pyfunc.scoring_server import invocations\n"
        "model = mlflow.pyfunc.load_model('served')\n"
        "request = 'id,text\\n007,parcel\\n008,zebra', 'text/csv'\n"
        "print(invocations(*request, model, model.metadata.get_input_schema()).response)\n"
        "assert model.predict({'text': ['tax', 'van']})['topic'].tolist() == ['billing', 'delivery']"
    )
    answer = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "NaN" not in answer
    assert [(row["id"], row["topic"]) for row in json.loads(answer)["predictions"]] == [
        ("007", "delivery"),
        ("008", None),
    ]


def test_a_model_that_was_logged_without_a_signature_takes_the_tables_that_it_took(model):
    for table in ({"id": [7], "Text": ["parcel"]}, {"body": ["parcel"]}):
        assert TopicPredictor(model._fitted).predict(pd.DataFrame(table))["topic"].tolist() == ["delivery"]


def test_an_interrupt_waits_for_the_write_to_a_local_database(store, tmp_path, monkeypatch):
    client, log_batch = store(tmp_path), MlflowClient.log_batch
    monkeypatch.setattr(
        MlflowClient, "log_batch", lambda *given: signal.raise_signal(signal.SIGINT) or log_batch(*given)
    )
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            Tracker(tmp_path).log(Run("whole", metrics={"score": 1.0}))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert [(run.info.status, run.data.metrics) for run in client.search_runs(["1"])] == [
        ("FINISHED", {"score": 1})
    ]
