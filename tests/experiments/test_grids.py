import json
import os
import signal
import subprocess
import sys

import pytest
from mlflow import MlflowClient

from seedtopic import SeededTopicModel, SeedTopicError, run_grid
from seedtopic.core import dataset
from seedtopic.core.seeds import Seeds
from seedtopic.experiments import tracking
from seedtopic.experiments.grid import backends, jobs, runner, shipped_grids
from seedtopic.experiments.grid.plan import Cell, Options, Plan, read_plan
from seedtopic.experiments.grid.summary import summary_files
from seedtopic.experiments.grid.worker import Outcome
from seedtopic.experiments.recipes import shipped_configs
from seedtopic.experiments.seed_changes import with_wrong_seeds
from support import LINKS, QUICK, SEEDLESS, SEEDS, SMALL_PAPER, VECTORS, planted, read_csv, write_rows

GRID = """
documents = "docs.jsonl"
seeds = "seeds.json"
label_column = "label"
split_column = "split"
unseeded = 0
Trainer.steps = 3

[axes]
random_state = [0, 1]

[variants]
base = {}
match = { config = "seed-match" }
"""
PLUGIN = """
import os, pathlib, time
from seedtopic.core.kinds import Regularizer
from seedtopic.registry import register

@register("regularizer", "Probe")
class Probe(Regularizer):
    "Reports what its process can see, and waits while told to."
    def __init__(self, weight: float = 1.0):
        super().__init__(weight)
    def forward(self, step):
        while self.weight > 1 and pathlib.Path("wait").exists():
            time.sleep(0.1)
        return {f"sees_{os.path.exists('docs.jsonl')}": 0 * step.log_theta.sum()}
"""


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        {"id": n, "text": text, "label": label, "split": "train" if n < 210 else "test"}
        for n, (text, label) in enumerate(zip(*planted(), strict=True))
    ]
    write_rows(tmp_path / "docs.jsonl", rows)
    (tmp_path / "seeds.json").write_text(json.dumps(SEEDS))
    (tmp_path / "grid.toml").write_text(GRID)


@pytest.fixture
def fitted(monkeypatch):
    """The keys of the cells that were run. MLflow, which has tests of its own, is left out."""
    keys, run_job = [], backends.run_job
    monkeypatch.setattr(
        backends, "run_job", lambda job, position: keys.append(job.key) or run_job(job, position)
    )
    monkeypatch.setattr(tracking.Tracker, "log", lambda *_, **__: None)
    return keys


def test_a_grid_shares_its_counting_and_repeats_only_what_changed(fitted, tmp_path, monkeypatch):
    counted, count_words = [], dataset.count_words
    monkeypatch.setattr(dataset, "count_words", lambda *given: counted.append(1) or count_words(*given))
    result = run_grid("grid.toml", "out", workers=1)
    rows = read_csv(tmp_path / "out/results.csv")
    assert [(row["variant"], row["random_state"], row["status"]) for row in rows] == [
        (variant, state, "ok") for variant in ("base", "match") for state in "01"
    ]
    assert (rows[0]["f1_macro"], rows[0]["test_f1_macro"], len(counted)) == ("1", "1", 1)
    assert result.summary == (tmp_path / "out/summary.md").read_text("utf-8")
    assert (tmp_path / "out/summary.png").read_bytes().startswith(b"\x89PNG")
    alone = SeededTopicModel(SEEDS, unseeded=0, bindings=["Trainer.steps = 3"], random_state=1, threads=1)
    assert (
        SeededTopicModel.load(f"out/cells/{rows[1]['cell']}").history_
        == alone.fit(planted()[0][:210]).history_
    )

    def runs(**options):
        fitted.clear()
        run_grid("grid.toml", "out", workers=1, **options)
        return len(fitted)

    assert runs() == 0
    assert read_csv(tmp_path / "out/results.csv") == rows
    assert runs(cells=[rows[2]["cell"]]) == 1
    assert runs(bindings=["Trainer.steps = 4"]) == 2
    (tmp_path / "seeds.json").write_text(json.dumps(SEEDS | {"login": ["captcha"]}))
    assert runs() == 4
    (tmp_path / "docs.jsonl").write_text((tmp_path / "docs.jsonl").read_text().replace("tax", "duty", 1))
    assert runs() == 4


def test_a_failing_cell_is_recorded_and_the_others_go_on(fitted, run, tmp_path):
    (tmp_path / "grid.toml").write_text(
        GRID + 'wild = { Trainer.learning_rate = 1e30 }\nlost = { seeds = "absent.json" }'
    )
    assert "4 of 8 cells failed" in run("grid", "grid.toml", "--out", "out", "--workers", 1, status=1).err
    rows = read_csv(tmp_path / "out/results.csv")
    assert [row["status"] for row in rows] == ["ok"] * 4 + ["failed"] * 4
    assert "not finite" in rows[4]["error"]
    assert "absent.json" in rows[6]["error"]
    run("grid", "grid.toml", "--out", "out", "--workers", 1, status=1)
    assert len(fitted) == 8


def test_every_config_runs_in_a_grid(fitted, tmp_path):
    (tmp_path / "links.csv").write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in LINKS))
    (tmp_path / "pairs.csv").write_text("a,b\ntax,fee\n")
    (tmp_path / "vectors.txt").write_text(
        "".join(f"{w} {' '.join(map(str, v))}\n" for w, v in VECTORS.items())
    )
    variants = (
        f'{name} = {{ config = "{name}", bindings = {json.dumps(QUICK.get(name, []))} }}'
        for name in shipped_configs()
    )
    (tmp_path / "all.toml").write_text(
        "held_out_links = 0.2\nword_vectors = 'vectors.txt'\n[variants]\n" + "\n".join(variants)
    )
    inputs = {
        "documents": "docs.jsonl",
        "seeds": "seeds.json",
        "links": "links.csv",
        "must_links": "pairs.csv",
    }
    for row in run_grid("all.toml", "out", workers=1, label_column="label", **inputs).results.to_pylist():
        assert (row["error"], row["topics"], row["f1_macro"] is None) == (None, 3, row["variant"] in SEEDLESS)
        assert row["link_auc"] > 0.6


@pytest.mark.parametrize(
    ("study", "topics"), [("incomplete", [4, 4]), ("noisy", [4, 4]), ("transferred", [14])]
)
def test_the_studies(fitted, tmp_path, study, topics):
    seeds = SEEDS | {"money": ["tax"]} | ({"space": ["orbit"]} if study == "transferred" else {})
    (tmp_path / "seeds.json").write_text(json.dumps(seeds))
    inputs = {"documents": "docs.jsonl", "seeds": "seeds.json", "bindings": SMALL_PAPER}
    result = run_grid(f"paper-{study}-seeds", "out", workers=1, repeats=1, **inputs)
    assert result.results["topics"].to_pylist() == topics
    assert len(set(fitted)) == len(topics)
    assert ("unseeded-1" in (tmp_path / "out/topics.md").read_text()) == (study != "noisy")


def test_wrong_seeds_come_from_other_topics():
    for name, words in with_wrong_seeds(Seeds.parse(SEEDS), 1, 0).as_typed().items():
        assert words[:2] == SEEDS[name]
        assert [other for other in SEEDS if words[2] in SEEDS[other]] not in ([], [name])


@pytest.mark.parametrize("name", shipped_grids())
def test_each_cell_of_a_shipped_grid_can_start(name):
    plan = read_plan(name, {"documents": "docs.jsonl", "seeds": "seeds.json"}, repeats=1)
    assert all(isinstance(job, jobs.Job) for job in runner._prepare(plan))
    assert {v for table in plan.published.values() for v in table} <= {
        cell.labels["variant"] for cell in plan.cells
    }


def test_axes_multiply_and_the_command_line_fixes_one(tmp_path):
    (tmp_path / "grid.toml").write_text(
        'documents = "a.csv"\n[axes]\nlanguage = ["en", "de"]\nseeds = ["x.json", "y.json"]\n'
        'NeuralModel.regularizers = [[], ["@Neighbours()"]]\n"Neighbours.distance" = ["squared"]'
    )
    cells = read_plan(tmp_path / "grid.toml", {"language": "fr"}).cells
    assert len(cells) == 4
    assert (cells[3].options.language, cells[3].options.seeds) == ("fr", str(tmp_path / "y.json"))
    assert cells[3].options.bindings == [
        "NeuralModel.regularizers = [@Neighbours()]",
        "Neighbours.distance = 'squared'",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("confg = 'paper'" + GRID, "no option 'confg'. Did you mean 'config'"),
        ("language = ['en']" + GRID, r"under \[axes\]"),
        (GRID.replace("[0, 1]", "0"), "needs a list"),
        (GRID + "oops", "not valid TOML.*line 15|not valid TOML.*end of document"),
        ("Stm.sweeps = 3" + GRID, "no effect"),
        ("", "names no documents"),
    ],
)
def test_a_mistake_in_the_grid_is_refused_before_any_work(tmp_path, text, message):
    (tmp_path / "grid.toml").write_text(text)
    with pytest.raises(SeedTopicError, match=message):
        run_grid("grid.toml", "out")
    assert not (tmp_path / "out").exists()


def test_a_strangers_results_are_not_replaced(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(SeedTopicError, match="already exists"):
        run_grid("grid.toml", tmp_path)


def test_the_summary_by_hand():
    scores = {"base": [0.5, 0.7], "[a_b|%<i>": [0.6, 1.0]}
    rows = [
        (
            Cell({"variant": name}, Options(documents="d", seeds="s.json", random_state=state)),
            Outcome("", None, {"f1": value}),
        )
        for name, values in scores.items()
        for state, value in enumerate(values)
    ]
    files = summary_files(Plan("", [], ["f1"], {"s": {"base": {"f1": 0.57}}}), rows)
    cells = [
        [cell.strip() for cell in line[1:-1].split(" | ")]
        for line in files["summary.md"].decode().splitlines()[2:4]
    ]
    assert cells == [
        ["base", "2", "0.600 ± 0.141", "", "0.570"],
        [r"\[a_b\|%\<i\>", "2", "0.800 ± 0.283", "+0.200 ± 0.100", ""],
    ]
    assert r"{}[a\_b|\%" in files["summary.tex"].decode()
    assert r"+0.200 $\pm$ 0.100" in files["summary.tex"].decode()


def grid_command(*options):
    return [
        sys.executable,
        "-m",
        "seedtopic",
        "grid",
        "grid.toml",
        "--out",
        "out",
        "--plugin",
        "probe.py",
        *options,
    ]


@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
def test_a_killed_grid_resumes_in_parallel_workers_that_load_the_plugin(tmp_path):
    (tmp_path / "probe.py").write_text(PLUGIN)
    (tmp_path / "grid.toml").write_text(
        GRID + 'slow = { NeuralModel.regularizers = ["@Probe()"], Probe.weight = 2.0 }'
    )
    (tmp_path / "wait").touch()
    with subprocess.Popen(
        grid_command("--workers", "2"), stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        assert any(line.startswith("4 of 6") for line in process.stderr)
        os.killpg(process.pid, signal.SIGKILL)
    finished = {file: file.stat().st_mtime_ns for file in tmp_path.glob("out/cells/*/result.json")}
    (tmp_path / "wait").unlink()
    messages = subprocess.run(
        grid_command("--workers", "2"), check=True, capture_output=True, text=True
    ).stderr
    assert "2 to run, 4 finished earlier" in messages
    assert "mlflow ui --backend-store-uri sqlite:///" in messages
    assert {file: file.stat().st_mtime_ns for file in finished} == finished
    runs = MlflowClient(f"sqlite:///{tmp_path}/out/mlflow.db").search_runs(
        ["1"], "attributes.status = 'FINISHED'"
    )
    [parent] = [run.info.run_id for run in runs if "cell" not in run.data.tags]
    children = [run.data.tags["cell"] for run in runs if run.data.tags.get("mlflow.parentRunId") == parent]
    assert sorted(children) == sorted(row["cell"] for row in read_csv(tmp_path / "out/results.csv"))


def test_a_cluster_whose_workers_see_none_of_the_files(tmp_path, tmp_path_factory):
    (tmp_path / "probe.py").write_text(PLUGIN)
    (tmp_path / "mine.gin").write_text(
        "include 'seedtopic/experiments/configs/default.gin'\nNeuralModel.regularizers = [@Probe()]"
    )
    (tmp_path / "grid.toml").write_text('config = "mine.gin"' + GRID)
    # The worker runs elsewhere, and refuses to open anything in the client's folder.
    script = f"""
import sys, time, distributed
def hide(event, arguments):
    if event == "open" and str(arguments[0]).startswith({str(tmp_path)!r}):
        raise FileNotFoundError(arguments[0])
sys.addaudithook(hide)
cluster = distributed.LocalCluster(
    n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", host="127.0.0.1",
    dashboard_address=None,
)
print(cluster.scheduler_address, flush=True)
time.sleep(300)
"""
    elsewhere = tmp_path_factory.mktemp("worker")
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=elsewhere, stdout=subprocess.PIPE, text=True
    ) as cluster:
        try:
            subprocess.run(grid_command("--cluster", cluster.stdout.readline().strip()), check=True)
        finally:
            cluster.kill()
    rows = read_csv(tmp_path / "out/results.csv")
    assert [row["status"] for row in rows] == ["ok"] * 4
    assert "sees_False" in SeededTopicModel.load(f"out/cells/{rows[0]['cell']}").history_
