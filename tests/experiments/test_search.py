import json

import pytest

from seedtopic import SeededTopicModel, SeedTopicError, run_grid
from seedtopic.experiments.grid import backends
from seedtopic.registry import load_plugin
from support import read_csv

METRIC = """
from seedtopic.evaluation.evidence import Metric
from seedtopic.registry import register

@register("metric", "Gap")
class Gap(Metric):
    scores = ("gap", "documents", "labelled")
    lower_is_better = ("gap",)
    def forward(self, evidence):
        rate = evidence.fitted.model.trainer.learning_rate
        labelled = evidence.labels is not None
        return {"gap": abs(rate - 0.02), "documents": len(evidence.assignments), "labelled": float(labelled)}
"""
SEARCH = """
documents = "docs.jsonl"
seeds = "seeds.json"
label_column = "label"
split_column = "split"
unseeded = 0
metrics = ["F1", "Gap"]
report = ["gap"]
Trainer.steps = 1
Trainer.learning_rates = { decoder = "%rate" }

[search]
select = "dev_gap"
dev_share = 0.1
trials = 4
start = { Trainer.learning_rate = 0.05 }

[search.space]
Trainer.learning_rate = { low = 0.001, high = 0.1, log = true }
Trainer.batch_size = { low = 8, high = 32 }
NeuralModel.regularizers = [[], ["@Neighbours()"]]
"%rate" = [0.1, 0.2]
"""


@pytest.fixture(autouse=True)
def search(tmp_path, own_registry, workspace):
    (tmp_path / "gap.py").write_text(METRIC)
    load_plugin("gap.py")
    (tmp_path / "search.toml").write_text(SEARCH)


def scores_of(tmp_path, key):
    return json.loads((tmp_path / "out/cells" / key / "result.json").read_text())["metrics"]


def test_the_best_trial_on_dev_is_trained_on_all_training_rows(fitted, tmp_path):
    result = run_grid("search.toml", "out", workers=1)
    trials = read_csv(tmp_path / "out/trials.csv")
    rates = [float(trial["Trainer.learning_rate"]) for trial in trials]
    best = min(rates, key=lambda rate: abs(rate - 0.02))
    assert (len(set(rates)), rates[0]) == (4, 0.05)
    assert [trial["best"] == "true" for trial in trials] == [rate == best for rate in rates]
    [row] = result.results.to_pylist()
    assert (
        f"Trainer.learning_rate = {best}\n"
        in SeededTopicModel.load(f"out/cells/{row['cell']}").resolved_config_
    )
    assert f"Trainer.learning_rate = {best}" in result.summary
    assert (row["documents"], row["test_documents"]) == (210, 30)
    scores = scores_of(tmp_path, trials[0]["cells"])
    assert scores["dev_documents"] == 21
    assert all(name.startswith("dev_") for name in set(scores) - {"seconds", "topics"})


def test_a_score_without_labels_is_given_none(fitted, tmp_path):
    (tmp_path / "search.toml").write_text(
        SEARCH.replace('"dev_gap"\ndev_share = 0.1\ntrials = 4', '"gap"\ntrials = 1')
    )
    run_grid("search.toml", "out", workers=1)
    scores = scores_of(tmp_path, read_csv(tmp_path / "out/trials.csv")[0]["cells"])
    assert (scores["labelled"], scores["documents"], "test_gap" in scores) == (0, 210, False)


def test_an_interrupted_search_goes_on_as_an_unbroken_one_and_new_data_starts_it_anew(
    fitted, tmp_path, monkeypatch
):
    def trials(out):
        fitted.clear()
        run_grid("search.toml", out, workers=1)
        return read_csv(tmp_path / out / "trials.csv"), len(fitted)

    unbroken, run_task = trials("whole")[0], backends.run_task

    def stop_at_the_third(*arguments):
        if len(fitted) == 2:
            raise KeyboardInterrupt
        return run_task(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(backends, "run_task", stop_at_the_third)
        with pytest.raises(KeyboardInterrupt):
            trials("out")
    assert trials("out") == (unbroken, 3)
    assert trials("out") == (unbroken, 0)
    (tmp_path / "search.toml").write_text(SEARCH.replace("trials = 4", "trials = 5"))
    assert trials("out")[0][3]["cells"] == unbroken[3]["cells"] not in fitted
    (tmp_path / "docs.jsonl").write_text((tmp_path / "docs.jsonl").read_text().replace("tax", "duty", 1))
    assert trials("out")[1] == 6


def test_each_variant_is_searched_and_one_that_fails_is_reported(fitted, tmp_path):
    variants = "[variants]\nplain = {}\nfixed = { config = 'seed-match' }"
    (tmp_path / "search.toml").write_text(SEARCH.replace("trials = 4", "trials = 2") + variants)
    result = run_grid("search.toml", "out", workers=1)
    trials = read_csv(tmp_path / "out/trials.csv")
    # Nothing in the space changes seed-match, which is trained once. The metric fails on it.
    assert [(t["variant"], t["status"]) for t in trials] == [("plain", "ok")] * 2 + [("fixed", "failed")] * 2
    assert (len(fitted), result.failed) == (4, 1)
    assert "trainer" in trials[2]["error"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("dev_gap", "test_gap", "would tune on the answers.*Use 'dev_gap'"),
        ("dev_gap", "f1_macro", "would tune on the answers.*Use 'dev_f1_macro'"),
        ("dev_gap", "dev_gpa", "Did you mean 'dev_gap'"),
        ("dev_share = 0.1", "", "these documents have none"),
        ("trials = 4", "", "trials is missing"),
        ("trials = 4", "trials = 4\nstrat = {}", "Did you mean 'start'"),
        ("low = 8", "low = 80", "low must be below high"),
        ("Trainer.batch_size", "Trainer.batchsize", "Did you mean 'batch_size'"),
        ("Trainer.batch_size", "Stm.sweeps", "no effect"),
        ("Trainer.batch_size", "random_state", "a search varies bindings"),
        ("= 0.05", "= 0.5", "is not in the space"),
    ],
)
def test_a_mistake_is_refused_before_any_work(tmp_path, old, new, message):
    (tmp_path / "search.toml").write_text(SEARCH.replace(old, new))
    with pytest.raises(SeedTopicError, match=message):
        run_grid("search.toml", "out")
    assert not (tmp_path / "out").exists()


def test_overwrite_searches_again_and_later_runs_follow_the_new_search(fitted, tmp_path):
    for trials, overwrite, trained in ((2, False, 3), (1, True, 2), (1, False, 0)):
        (tmp_path / "search.toml").write_text(SEARCH.replace("trials = 4", f"trials = {trials}"))
        fitted.clear()
        run_grid("search.toml", "out", workers=1, overwrite=overwrite)
        assert (len(read_csv(tmp_path / "out/trials.csv")), len(fitted)) == (trials, trained)
