"""A cell is trained again when its model could change, and only then."""

from dataclasses import replace

import pytest

from seedtopic import SeededTopicModel, SeedTopicError, run_grid
from seedtopic.experiments.checkpoint_files import CheckpointFile
from seedtopic.experiments.grid import list_cells
from seedtopic.experiments.grid.backends import ThisProcess
from seedtopic.registry import load_plugin
from support import GRID, LINKS, read_csv

pytestmark = pytest.mark.usefixtures("own_registry")
READER = """
import pathlib
from seedtopic.core.kinds import Regularizer
from seedtopic.registry import register
AT_LOAD = pathlib.Path("at-load").read_text()

@register("regularizer", "Reader")
class Reader(Regularizer):
    def __init__(self, path: str = "argument", column: str = "guess", declared: str = "declared"):
        super().__init__(1.0)
        self.use_file(declared)
        self.use_column(column)
    def prepare(self, problem):
        import readers_helper
        pathlib.Path("hard" + "-coded").read_text()
        with open("log", "a") as log:
            log.write("trained")
        pathlib.Path("log").read_text()
    def forward(self, step):
        return {"nothing": 0 * step.log_theta.sum()}
"""
METRIC = """
from seedtopic.evaluation.evidence import Metric
from seedtopic.registry import register

@register("metric", "Mine")
class Mine(Metric):
    def forward(self, evidence):
        return {"mine": 1 / 0}
"""


@pytest.fixture
def reader(tmp_path, monkeypatch):
    for name in ("at-load", "argument", "declared", "hard-coded", "readers_helper.py"):
        (tmp_path / name).write_text("1")
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "reader.py").write_text(READER)
    (tmp_path / "grid.toml").write_text(
        "metrics = ['F1']" + GRID.replace("base = {}", "reads = { NeuralModel.regularizers = ['@Reader()'] }")
    )
    load_plugin("reader.py")


def test_what_a_plugin_reads_retrains_its_own_cells_alone(reader, fitted, tmp_path):
    def trained_after(name, old, new):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new, 1))
        fitted.clear()
        load_plugin("reader.py")
        assert run_grid("grid.toml", "out", workers=1, repeats=1).failed == 0
        return len(fitted)

    assert trained_after("argument", "", "") == 2
    assert trained_after("reader.py", "AT_LOAD", "# A comment.\nAT_LOAD") == 0
    assert trained_after("reader.py", "0 * step", "0.0 * step") == 1
    assert trained_after("docs.jsonl", '"guess": "billing"', '"guess": "login"') == 1
    for name in ("at-load", "argument", "declared", "hard-coded", "readers_helper.py"):
        assert trained_after(name, "1", "2") == 1, name


@pytest.mark.parametrize("binding", ["Reader.column = ' Label'", "Reader.declared = './docs.jsonl'"])
def test_a_component_cannot_read_the_labels_that_score_it(reader, binding):
    with pytest.raises(SeedTopicError, match=r"which also scores it|labels that score it"):
        run_grid("grid.toml", "out", variants=["reads"], bindings=[binding])


def test_threads_and_the_kind_of_device_are_in_the_key(fitted, monkeypatch):
    def keys(*out, **options):
        return tuple(list_cells("grid.toml", *out, **options)["cell"].to_pylist())

    assert keys(device="cpu") == keys(device="cpu", threads=1) != keys(device="cpu", threads=2)
    assert keys(device="cpu") != keys(device="cuda") == keys(device="cuda:1")
    # The folder remembers what `auto` meant on the machine that ran it.
    monkeypatch.setattr(ThisProcess, "default_device", lambda self: "cuda")
    run_grid("grid.toml", "out", workers=1, shard="9/9")
    assert keys("out") == keys(device="cuda")


def test_a_failing_metric_keeps_the_model_and_mending_it_trains_nothing(fitted, tmp_path):
    def grid(source, report):
        (tmp_path / "metric.py").write_text(source)
        (tmp_path / "grid.toml").write_text(f"report = [{report!r}]" + GRID)
        load_plugin("metric.py")
        return run_grid("grid.toml", "out", workers=1, repeats=1, variants=["base"]).results.to_pylist()[0]

    failed = grid(METRIC, "mine")
    assert (failed["status"], failed["f1_macro"]) == ("failed", 1)
    assert "metric Mine failed" in failed["error"]
    cell = tmp_path / "out/cells" / failed["cell"]
    assert 'return {"mine": 1 / 0}' in (cell / "traceback.txt").read_text()
    assert SeededTopicModel.load(cell).predict(["parcel"]) == ["delivery"]

    mended = grid(METRIC.replace("1 / 0", "0.5"), "mine")
    assert {name: mended[name] for name in failed} == failed | {"status": "ok", "error": None}
    assert (mended["test_mine"], len(fitted), (cell / "traceback.txt").exists()) == (0.5, 1, False)
    with pytest.raises(SeedTopicError, match="gives 'mien'"):
        grid(METRIC.replace("1 / 0", "0.25"), "mien")
    assert read_csv(tmp_path / "out/results.csv")[0]["mine"] == "0.25"


def test_a_resumed_cell_counts_the_seconds_of_its_earlier_attempt(untracked, monkeypatch):
    options = {
        "workers": 1,
        "repeats": 1,
        "variants": ["base"],
        "bindings": ["Trainer.checkpoint_seconds = 0"],
    }
    save = CheckpointFile.save

    def save_late_and_stop(self, checkpoint):
        save(self, replace(checkpoint, seconds=1e6))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(CheckpointFile, "save", save_late_and_stop)
        with pytest.raises(KeyboardInterrupt):
            run_grid("grid.toml", "out", **options)
    assert run_grid("grid.toml", "out", **options).results.to_pylist()[0]["seconds"] > 1e6


def test_cells_that_differ_only_in_the_links_that_score_them_each_keep_a_result(fitted, tmp_path):
    (tmp_path / "links.csv").write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in LINKS))
    (tmp_path / "grid.toml").write_text(GRID.replace("random_state = [0, 1]", "held_out_links = [0.2, 0.5]"))
    results = run_grid("grid.toml", "out", workers=1, variants=["match"], links="links.csv").results
    assert results["status"].to_pylist() == ["ok", "ok"]
    assert len(set(results["link_mean_rank"].to_pylist())) == 2
