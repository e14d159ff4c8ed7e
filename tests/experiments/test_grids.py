import ast
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedtopic import SeededTopicModel, SeedTopicError, run_grid
from seedtopic.core import dataset
from seedtopic.core.seeds import Seeds
from seedtopic.experiments.grid import shipped_grids
from seedtopic.experiments.grid.jobs import Job
from seedtopic.experiments.grid.plan import Cell, Plan, read_plan
from seedtopic.experiments.grid.preparation import Preparer
from seedtopic.experiments.grid.selection import chosen_entries
from seedtopic.experiments.grid.settings import Options, as_binding
from seedtopic.experiments.grid.worker import Outcome
from seedtopic.experiments.recipes import shipped_configs
from seedtopic.experiments.seed_changes import with_wrong_seeds
from seedtopic.registry.statements import read_bindings
from support import GRID, LINKS, QUICK, SEEDLESS, SEEDS, SMALL_PAPER, VECTORS, planted, read_csv, write_rows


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
    ("study", "topics"), [("incomplete", [4] * 6), ("noisy", [4] * 6), ("transferred", [14])]
)
def test_the_studies(fitted, tmp_path, study, topics):
    seeds = SEEDS | {"money": ["tax"]} | ({"space": ["orbit"]} if study == "transferred" else {})
    (tmp_path / "seeds.json").write_text(json.dumps(seeds))
    inputs = {"documents": "docs.jsonl", "seeds": "seeds.json", "bindings": SMALL_PAPER}
    if study != "transferred":
        inputs["bindings"] = [*SMALL_PAPER, *QUICK["keyatm"], *QUICK["keyetm"]]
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
    preparer = Preparer(plan, None, lambda: "cpu")
    preparer.check()
    assert all(isinstance(preparer.job(cell), Job) for cell in plan.cells if not plan.search)
    assert {v for table in plan.published.values() for v in table} <= {
        cell.labels.get("variant") for cell in plan.cells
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
        ("report = ['f1_marco']" + GRID, "gives 'f1_marco'. Did you mean 'f1_macro'"),
        ("report = ['tset_npmi']" + GRID, "Did you mean 'test_npmi'"),
        ("metrics = ['F1']\nreport = ['npmi']" + GRID, "no metric of this grid gives 'npmi'"),
        ("metrics = ['Nmpi']" + GRID, "Did you mean 'Npmi'"),
        (GRID + "[metrics]\nNpmi = { others = 0 }", "Npmi.others: .*greater than 0"),
        ("baseline = 'bsae'" + GRID, "no variant 'bsae'"),
        ("text_column = 'Label'" + GRID, "would read the column 'label', which also scores it"),
        (GRID.replace("[axes]", "[axes]\ncorpus = [{ documents = 'a' }]"), r"under \[axes.corpus\]"),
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


def test_a_variant_keeps_the_other_rows_and_overwrite_runs_it_again(fitted, tmp_path):
    def variants(**options):
        fitted.clear()
        return run_grid("grid.toml", "out", workers=1, **options).results["variant"].to_pylist(), len(fitted)

    assert variants(variants=["match"]) == (["match"] * 2, 2)
    assert variants(variants=["base"]) == (["base"] * 2 + ["match"] * 2, 2)
    assert variants(variants=["match"], overwrite=True) == (["base"] * 2 + ["match"] * 2, 2)
    assert len(read_csv(tmp_path / "out/results.csv")) == 4


def test_an_axis_over_steps_works_where_the_config_counts_epochs(fitted, tmp_path):
    (tmp_path / "steps.toml").write_text(
        "config = 'prodlda'\nmetrics = ['Npmi']\n[axes]\nTrainer.steps = [2, 5]"
    )
    keys = run_grid("steps.toml", "out", workers=1, documents="docs.jsonl", unseeded=3).results["cell"]
    assert [len(SeededTopicModel.load(f"out/cells/{key}").history_["divergence"]) for key in keys] == [2, 5]


def test_a_withheld_wildcard_or_phrase_leaves_no_trace(fitted, tmp_path):
    vocabularies = []
    for withheld in (["pass*", "reset token"], ["captcha"]):
        (tmp_path / "seeds.json").write_text(json.dumps(SEEDS | {"login": withheld}))
        result = run_grid(
            "grid.toml", "out", workers=1, repeats=1, variants=["base"], seeded_topics=2, overwrite=True
        )
        vocabularies.append(SeededTopicModel.load(f"out/cells/{result.results['cell'][0]}").vocabulary_)
    assert vocabularies[0] == vocabularies[1]
    assert fitted[0] == fitted[1]


def test_an_axis_pairs_each_corpus_with_its_seeds(fitted, tmp_path):
    texts, labels = planted(90, ("garden", "billing"))
    write_rows(tmp_path / "b.jsonl", [{"body": t, "label": k} for t, k in zip(texts, labels, strict=True)])
    (tmp_path / "b.txt").write_text("garden: tulip\nbilling: tax")
    (tmp_path / "two.toml").write_text(
        "config = 'seed-em'\nlabel_column = 'label'\nunseeded = 0\n[axes.corpus]\n"
        "tickets = { documents = 'docs.jsonl', seeds = 'seeds.json' }\n"
        "'a/b' = { documents = 'b.jsonl', seeds = 'b.txt', text_column = 'body' }\n"
        "[metrics]\nF1 = {}\nDiversity = { words = 1 }\nall = { metric = 'Diversity', words = 1000 }"
    )
    rows = run_grid("two.toml", "out", workers=1).results.to_pylist()
    # With every word in each list, the share of distinct words is 1 / topics.
    assert [(r["corpus"], r["topics"], r["f1_macro"], r["diversity"], r["diversity_all"]) for r in rows] == [
        ("tickets", 3, 1, 1, 1 / 3),
        ("a/b", 2, 1, 1, 1 / 2),
    ]
    assert "npmi" not in rows[0]
    assert {file.name for file in tmp_path.glob("out/summary-*")} == {
        "summary-tickets.png",
        "summary-a-b.png",
    }
    assert len(read_plan("two.toml", {"documents": "other.csv"}).cells) == 1


def test_early_stopping_on_a_share_of_the_training_rows(fitted, tmp_path):
    bindings = [
        "Trainer.steps = 99",
        "Trainer.validate_on = 'f1_macro'",
        "Trainer.validate_every = 1",
        "Trainer.patience = 2",
    ]
    (tmp_path / "grid.toml").write_text("dev_share = 0.2" + GRID)
    [row] = run_grid(
        "grid.toml", "out", workers=1, repeats=1, variants=["base"], bindings=bindings
    ).results.to_pylist()
    assert SeededTopicModel.load(f"out/cells/{row['cell']}").validation_ == {1: 1, 2: 1, 3: 1}
    assert row["dev_f1_macro"] == 1
    plan = read_plan("grid.toml", {})
    data = Preparer(plan, None, lambda: "cpu").job(plan.cells[0]).data
    assert (len(data.splits["dev"]), sorted(data.splits["dev"] + data.training_rows)) == (
        42,
        list(range(210)),
    )


def test_shards_cover_the_grid_once_and_a_summary_joins_them(fitted, run, tmp_path):
    def listed(*options):
        return [line.split() for line in run("grid", "grid.toml", "--list", *options).out.splitlines()[1:]]

    keys = [key for key, *_ in listed()]
    assert not (tmp_path / "out").exists()
    assert "holds no grid" in run("grid", "grid.toml", "--out", "out", "--summarise", status=1).err
    assert "I from 1 to N" in run("grid", "grid.toml", "--out", "out", "--shard", "0/3", status=1).err
    grid = "grid", "grid.toml", "--out", "out", "--workers", 1
    run(*grid, "--shard", "1/3")
    assert fitted == [keys[0], keys[3]] == [key for key, *_ in listed("--shard", "1/3")]
    assert [row[-1] for row in listed("--out", "out")] == ["ok", "waiting", "waiting", "ok"]
    assert not (tmp_path / "out/results.csv").exists()
    run(*grid, "--shard", "2/3")
    run(*grid, "--shard", "9/9")
    run(*grid, "--summarise")
    rows = read_csv(tmp_path / "out/results.csv")
    assert [(row["cell"], row["status"]) for row in rows] == list(
        zip(keys, ["ok", "ok", "waiting", "ok"], strict=True)
    )
    assert len(fitted) == 3
    assert "left as it is" in run(*grid, "--summarise", "--stem", status=1).err
    assert read_csv(tmp_path / "out/results.csv") == rows


@given(st.lists(st.sampled_from("abcdefg"), max_size=12), st.integers(1, 5))
def test_each_key_is_in_exactly_one_shard(keys, shards):
    plan = Plan(Path(), [], None)
    entries = [(Cell({}, Options()), Outcome(key)) for key in keys]
    dealt = [
        {job.key for _, job in chosen_entries(plan, entries, f"{i + 1}/{shards}", ())} for i in range(shards)
    ]
    assert sorted(key for shard in dealt for key in shard) == sorted(set(keys))


@given(
    st.recursive(
        st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text("a'\"\\ #é\n"),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab'"), inner, max_size=2),
        max_leaves=5,
    )
)
def test_a_value_reaches_gin_unchanged(value):
    [statement] = read_bindings([as_binding("Part.setting", value)])
    assert ast.literal_eval(statement.text.partition(" = ")[2]) == value


def test_a_folder_from_the_last_release_keeps_its_cells(fitted, tmp_path):
    old = tmp_path / "out/cells/0123456789ab"
    shutil.copytree(Path(__file__).parents[1] / "data/format-2/default", old / "model")
    (old / "result.json").write_text('{"key": "0123456789ab", "error": null, "metrics": {}}')
    (tmp_path / "out/grid.json").write_text('{"runs": {"grid grid": "1", "0123456789ab": "2"}}')
    (tmp_path / "out/results.csv").write_text("earlier")
    with pytest.raises(SeedTopicError, match="left as it is"):
        run_grid("grid.toml", "out", summarise=True)
    assert run_grid("grid.toml", "out", workers=1, variants=["match"]).failed == 0
    assert SeededTopicModel.load(old).topic_names_
