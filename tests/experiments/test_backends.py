"""Grids in other processes: local workers, and a Dask cluster on the loopback address."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from seedtopic import SeededTopicModel, SeedTopicError, run_grid
from seedtopic.experiments import dask_client
from seedtopic.experiments.grid.runs import GridRuns
from seedtopic.experiments.grid.store import GridFolder
from seedtopic.registry import load_plugin
from support import GRID, blocks, read_csv

pytestmark = pytest.mark.usefixtures("own_registry")
PROBE = """
import os, time
import torch
from seedtopic.core.kinds import Regularizer
from seedtopic.registry import register

@register("regularizer", "Probe")
class Probe(Regularizer):
    "Reports a file's size, and at its third step dies or waits if told to."
    def __init__(self, action: str = ""):
        super().__init__(1.0)
        self.action = action
        self.use_file("seeds.json")
        self.register_buffer("steps", torch.zeros(()))
    def prepare(self, problem):
        self.size = len(problem.file("seeds.json"))
    def forward(self, step):
        self.steps += 1
        if self.steps == 3 and self.action == "die":
            os._exit(9)
        while self.steps == 3 and self.action == "wait" and os.path.exists("wait"):
            print("waiting", flush=True)
            time.sleep(0.1)
        return {"size": self.size + 0 * step.log_theta.sum()}
"""
PROBED = 'NeuralModel.regularizers = ["@Probe()"], Trainer.checkpoint_seconds = 0'


@pytest.fixture(autouse=True)
def probe(tmp_path):
    (tmp_path / "probe.py").write_text(PROBE)


@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
def test_a_dying_worker_fails_one_cell_and_a_killed_grid_resumes_in_mid_cell(store, run, tmp_path):
    client = store(tmp_path / "out")
    (tmp_path / "grid.toml").write_text(
        f"metrics = ['F1']{GRID}dies = {{ {PROBED}, Probe.action = 'die' }}\n"
        f"slow = {{ {PROBED}, Probe.action = 'wait' }}"
    )
    (tmp_path / "wait").touch()
    grid = "grid", "grid.toml", "--out", "out", "--plugin", "probe.py", "--repeats", "1"
    command = [sys.executable, "-m", "seedtopic", *grid, "--workers", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            assert any(line.startswith("3 of 4") for line in process.stdout)
            # The slow cell waits at its third step until its curve is in MLflow.
            assert any(
                client.search_runs(["1"], "metrics.`loss/size` > 0 and params.variant = 'slow'")
                for _ in process.stdout
            )
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    (tmp_path / "wait").unlink()

    messages = run(*grid, "--workers", 1, "--variant", "slow", "--variant", "base").err
    assert "1 to run, 1 finished earlier" in messages
    assert "goes on from its checkpoint" in messages
    rows = read_csv(tmp_path / "out/results.csv")
    assert [row["status"] for row in rows] == ["ok", "ok", "failed", "ok"]
    assert "worker was killed, perhaps for lack of memory (exit code 9)" in rows[2]["error"]
    runs = client.search_runs(["1"], "params.variant = 'slow'", order_by=["attributes.start_time"])
    assert [(r.info.status, r.data.tags["superseded"]) for r in runs] == [
        ("KILLED", "true"),
        ("FINISHED", "false"),
    ]
    assert runs[1].data.tags["plugins"].startswith("probe.py ")
    assert [file.path for file in client.list_artifacts(runs[1].info.run_id, "plugins")] == [
        "plugins/probe.py"
    ]
    assert not client.search_runs(["1"], "attributes.status = 'RUNNING'")

    cell = f"out/cells/{rows[3]['cell']}"
    resumed = SeededTopicModel.load(cell).history_
    run(*grid, "--workers", 1, "--cell", rows[3]["cell"])
    assert SeededTopicModel.load(cell).history_ == resumed


@contextmanager
def loopback_cluster(folder, hidden, workers):
    """Its worker runs elsewhere, and refuses to open anything in the folder `hidden`."""
    script = f"""
import sys, time, distributed
def hide(event, arguments):
    if event == "open" and str(arguments[0]).startswith({str(hidden)!r}):
        raise FileNotFoundError(arguments[0])
sys.addaudithook(hide)
cluster = distributed.LocalCluster(
    n_workers={workers}, threads_per_worker=1, processes=False, protocol="tcp", host="127.0.0.1",
    dashboard_address=None,
)
print(cluster.scheduler_address, flush=True)
time.sleep(300)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def test_the_manuals_plugins_and_a_search_on_a_cluster_that_sees_no_file(
    untracked, tmp_path, tmp_path_factory, monkeypatch
):
    for name, source in zip(("column", "head"), blocks("docs/plugins.md", "python"), strict=False):
        (tmp_path / f"{name}.py").write_text(source)
        load_plugin(f"{name}.py")
    load_plugin("probe.py")
    (tmp_path / "mine.gin").write_text(
        "include 'seedtopic/experiments/configs/default.gin'\nColumnTargets.column = 'guess'\n"
        "NeuralModel.supervision = [@RefinedTargets(), @ColumnTargets()]\n"
        "NeuralModel.regularizers = [@Contrastive(), @Probe()]\nTrainer.checkpoint_seconds = 0"
    )
    (tmp_path / "grid.toml").write_text('config = "mine.gin"\nmetrics = ["F1", "Perplexity"]' + GRID)
    checkpointed, followed, checkpoint = [], [], GridFolder.checkpoint
    monkeypatch.setattr(GridRuns, "add_curves", lambda self, key, curves: followed.append(key))
    monkeypatch.setattr(
        GridFolder, "checkpoint", lambda self, key: checkpointed.append(key) or checkpoint(self, key)
    )

    with loopback_cluster(tmp_path_factory.mktemp("worker"), tmp_path, workers=1) as address:
        rows = run_grid("grid.toml", "out", cluster=address, device="cpu").results.to_pylist()
        key = rows[0]["cell"]
        # Two checkpoints and two reports arrive in three steps. The folder also looks for one, and drops it.
        assert (followed.count(key), checkpointed.count(key)) == (2, 4)
        (tmp_path / "search.toml").write_text(
            (tmp_path / "grid.toml").read_text() + "[search]\nselect = 'perplexity'\ntrials = 2\n"
            "space = { Contrastive.weight = { low = 0.1, high = 9.0 } }"
        )
        assert run_grid("search.toml", "tuned", cluster=address, variants=["base"], repeats=1).failed == 0
    assert [row["status"] for row in rows + read_csv(tmp_path / "tuned/trials.csv")] == ["ok"] * 6
    there = SeededTopicModel.load(f"out/cells/{key}").history_
    assert there["size"][0] == len((tmp_path / "seeds.json").read_bytes())
    assert {"contrast", "document_target_2"} <= set(there)
    run_grid("grid.toml", "out", workers=1, cells=[key], device="cpu")
    assert SeededTopicModel.load(f"out/cells/{key}").history_ == there


def test_a_cluster_without_workers_says_so_and_gives_up(
    untracked, tmp_path, tmp_path_factory, monkeypatch, caplog
):
    monkeypatch.setattr(dask_client, "_SECONDS_WITHOUT_WORKERS", 0)
    with (
        loopback_cluster(tmp_path_factory.mktemp("worker"), tmp_path, workers=0) as address,
        pytest.raises(SeedTopicError, match=f"No worker joined. Start one with: dask worker {address}"),
    ):
        run_grid("grid.toml", "out", cluster=address)
    assert "The cluster has no workers" in caplog.text
