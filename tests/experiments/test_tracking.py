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

from seedtopic import SeededTopicModel
from seedtopic.experiments.grid import backends
from support import SEEDS, planted, read_csv, write_rows

TEXTS, LABELS = planted()
FIT = "fit", "docs.jsonl", "--seeds", "seeds.json", "--out"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "docs.jsonl", [{"text": text} for text in TEXTS])
    (tmp_path / "seeds.json").write_text(json.dumps(SEEDS))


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

    run_job = backends.run_job
    monkeypatch.setattr(
        backends, "run_job", lambda job, position: (position and stop()) or run_job(job, position)
    )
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
