"""check, suggest, explore, and the diagnosis after a fit."""

import json
import math
import re

import numpy as np
import pytest
from scipy import sparse

from seedtopic import SeededTopicModel, SeedTopicWarning, explore, seeds_from_labels
from seedtopic.core.files.seed_files import read_seeds
from seedtopic.evaluation.suggestions import information_gain
from support import SEEDS, THEMES, planted, write_rows

TEXTS, LABELS = planted(600, tuple(THEMES))


@pytest.fixture
def documents(tmp_path):
    write_rows(
        tmp_path / "docs.jsonl", [{"text": t, "label": label} for t, label in zip(TEXTS, LABELS, strict=True)]
    )
    return tmp_path / "docs.jsonl"


def holding(*words):
    return sum(bool(set(words) & set(text.split())) for text in TEXTS)


def test_check(run, documents, tmp_path):
    seeds = {
        "billing": ["Invoice", "refund", "tax", "courier", "recipt", "tulip van", "gift card", "pa*", "zz*"],
        "delivery": ["parcel", "van", "late", "depot", "tax"],
        "login": ["password", "reset", "the"],
        "access": ["password", "reset"],
        "nothing": ["zebra"],
    }
    (file := tmp_path / "seeds.json").write_text(json.dumps(seeds))
    result = json.loads(run("check", documents, "--seeds", file, "--json").out)
    billing = {seed["seed"]: seed for seed in result["topics"][0]["seeds"]}
    assert billing["Invoice"]["documents"] == holding("invoice")
    assert (billing["recipt"]["missing"], billing["recipt"]["near"]) == (
        "no document has this word",
        ["receipt"],
    )
    assert billing["tulip van"]["missing"] == "its words occur, but never in a row"
    assert billing["gift card"]["missing"] == "no document has the word 'gift'"
    assert billing["zz*"]["missing"] == "no word fits the wildcard"
    assert set(billing["pa*"]["near"]) == {"parcel", "password", "payment"}
    assert billing["tax"]["shared_with"] == ["delivery"]
    assert billing["refund"]["leans_to"] is None
    assert result["overlaps"][0] == {"topics": ["login", "access"], "share": 1}
    used = "invoice refund tax courier parcel password payment van late depot reset"
    assert result["coverage"] == pytest.approx(holding(*used.split()) / 600)
    assert "'nothing' has no usable seed" in run("check", documents, "--seeds", file).out


def test_check_finds_seeds_that_lean_or_are_too_common():
    seeds = SEEDS | {"billing": ["invoice", "refund", "van", "ticket"]}
    checked = SeededTopicModel(seeds).check([f"ticket {text}" for text in TEXTS]).topics[0].seeds
    assert [seed.too_common for seed in checked] == [False, False, False, True]
    checked = SeededTopicModel(seeds).check(TEXTS).topics
    assert [seed.leans_to for topic in checked for seed in topic.seeds] == [
        None,
        None,
        "delivery",
        *[None] * 5,
    ]


def test_diagnosis_names_the_seed_that_misled():
    seeds = SEEDS | {
        "billing": ["invoice", "refund", "tax", "van", "-captcha", "customer"],
        "garden": ["rose"],
    }
    outcomes = SeededTopicModel(seeds, unseeded=0).fit(TEXTS).diagnose(TEXTS)
    assert [seed.verdict for seed in outcomes[0].seeds][:5] == ["helped"] * 3 + ["misled", "negative"]
    assert outcomes[0].seeds[5].verdict in ("vague", "misled")
    assert (outcomes[0].seeds[3].rival, outcomes[0].seeds[3].documents) == ("delivery", holding("van"))
    assert not any(outcome.drifted for outcome in outcomes)


def test_a_topic_that_loses_its_seeds_documents_has_drifted(tmp_path, caplog):
    model = SeededTopicModel(SEEDS, unseeded=0).fit(planted()[0])
    texts = ["invoice van depot late lost", "refund van depot late lost", "parcel"]
    billing, delivery, _ = model.diagnose(texts)
    assert (billing.drifted, billing.kept, billing.rival, delivery.drifted) == (True, 0, "delivery", False)
    model.save_results(tmp_path, texts)
    assert re.search("'billing' drifted.*Replace 'invoice', 'refund'", caplog.text)


@pytest.mark.parametrize(("own", "verdict"), [("rose soil", "stayed"), ("soil hedge", "drifted")])
def test_a_vague_seed_is_no_drift_while_a_good_one_holds_the_topic(own, verdict):
    seeds = {name: [*words, "today"] for name, words in SEEDS.items()} | {"garden": ["rose", "customer"]}
    model = SeededTopicModel(seeds, config="seed-em", unseeded=0).fit(TEXTS)
    others = [f"{THEMES[name]} customer" for name in SEEDS]
    garden = model.diagnose([f"{own} tulip lawn customer"] * 6 + others * 5)[3]
    assert (garden.kept, garden.seeds[1].verdict, garden.verdict) == (pytest.approx(6 / 21), "vague", verdict)


def test_verdicts_are_plain_counts_of_documents_also_with_shared_seeds():
    seeds = {name: [*words, "today"] for name, words in SEEDS.items()}
    model = SeededTopicModel(seeds, unseeded=0).fit(TEXTS)
    topics = model.predict(TEXTS)
    for outcome in model.diagnose(TEXTS):
        holds = np.array([bool(set(text.split()) & set(seeds[outcome.topic])) for text in TEXTS])
        given = topics == outcome.topic
        assert (outcome.holders, outcome.documents) == (holds.sum(), given.sum())
        assert (outcome.kept, outcome.seeded) == pytest.approx((given[holds].mean(), holds[given].mean()))
        assert outcome.advice is None


def test_a_topic_that_has_become_another_one_has_not_stayed(model, tmp_path):
    texts = ["invoice tax", *["tax fee"] * 19, *["parcel van"] * 9, *["password token"] * 9]
    billing = model.diagnose(texts)[0]
    assert (billing.kept, billing.verdict, billing.drifted) == (1, "loose", True)
    model.save_results(tmp_path, texts)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "only 5% of its 20 documents hold its seeds. Read some" in report
    assert report.count("Stayed with its seeds") == 2


@pytest.mark.parametrize("name", ["seeds.txt", "seeds.json"])
def test_suggestions_are_a_seed_file_with_more_words_and_the_missing_theme(run, documents, tmp_path, name):
    file = tmp_path / name
    file.write_text(json.dumps(SEEDS))
    file.write_text(run("suggest", documents, "--seeds", file, "--words", 3).out)
    seeds = read_seeds(file)
    assert [words[:2] for words in seeds.values()][:3] == list(SEEDS.values())
    assert len(seeds) > 3
    for topic, words in seeds.items():
        assert len(words) == 5 if topic in SEEDS else topic.startswith("new-")
        assert set(words) <= set(THEMES[topic if topic in SEEDS else "garden"].split())


def test_suggestions_begin_with_what_a_misspelt_seed_meant():
    model = SeededTopicModel(SEEDS | {"billing": ["invoice", "overdeu", "curier"]}, unseeded=0)
    with pytest.warns(SeedTopicWarning):
        answers = model.fit_assign(planted()[0])
    assert model.suggest(answers, 1)["billing"] == ["invoice", "overdeu", "curier", "overdue"]


def test_information_gain_by_hand():
    gains, precision = information_gain(
        sparse.csr_array([[3, 1], [1, 1], [0, 1], [0, 0]]), np.array([0, 0, 1, 1]), 2
    )
    third = math.log(3) - 2 / 3 * math.log(2)
    np.testing.assert_allclose(gains, [[math.log(2), 0], [math.log(2) - 0.75 * third, 0]])
    np.testing.assert_allclose(precision, [[1, 0], [2 / 3, 1 / 3]])


def test_seeds_from_labels(run, documents):
    seeds = json.loads(run("suggest", documents, "--label-column", "label").out)
    assert seeds == seeds_from_labels(TEXTS, LABELS)
    assert all(len(words) == 5 and set(words) <= set(THEMES[label].split()) for label, words in seeds.items())


def test_explore_shows_one_sense_after_another(run, documents):
    texts = [
        f"{text} ticket" if label in ("billing", "garden") and n % 3 else text
        for n, (text, label) in enumerate(zip(TEXTS, LABELS, strict=True))
    ]
    senses = explore(texts, "Ticket", rounds=4)
    themes = {
        next(name for name, words in THEMES.items() if sense.words[0] in words.split()) for sense in senses
    }
    assert themes == {"billing", "garden"}
    assert senses[1].set_aside == senses[0].words[:1]
    assert len(run("explore", documents, "card", "--rounds", 2).out.splitlines()) == 3
    assert "close: 'card'" in run("explore", documents, "carde", status=1).err


def test_no_theme_is_suggested_where_the_seeds_cover_everything(model):
    assert list(model.suggest(planted(900)[0])) == list(SEEDS)


def test_advice_that_would_upset_the_topics_is_left_out(model, monkeypatch, caplog):
    wrong = [THEMES[name].split()[2:] for name in ("delivery", "login", "billing")]
    monkeypatch.setattr("seedtopic.experiments.advice.further_words", lambda *_: wrong)
    with caplog.at_level("INFO"):
        assert model.suggest(planted()[0]) == SEEDS
    assert "billing: late, tracking" in caplog.text
