"""A fit that learns from labels, and the choice of what to label next."""

import numpy as np
import pandas as pd
import pytest

from seedtopic import Dataset, SeededTopicModel, SeedTopicError, SeedTopicWarning
from support import SEEDS, THEMES, estimator_for, planted

TEXTS, TRUTH = planted()
OPEN_TEXTS, OPEN_TRUTH = planted(themes=tuple(THEMES))


def fitted(texts, labels, seeds=SEEDS, **options):
    return SeededTopicModel(seeds, **{"config": "seed-em"} | options).fit(texts, labels=labels)


def rows_of(theme, truth):
    return [row for row, label in enumerate(truth) if label == theme]


@pytest.mark.parametrize("config", ["default", "seed-em", "pretrained", "word-vectors"])
def test_a_label_is_kept_in_any_order_and_after_saving(config, tmp_path):
    model, inputs = estimator_for(config, unseeded=0)
    texts = [*TEXTS, "", "zzz", ""]
    labels = {0: "login", 1: "Login; billing", 2: "other", 240: "billing", 241: "delivery"}
    answers = model.fit_assign(texts, labels=labels, **inputs)
    assert answers.topics()[[0, 1, 2, 240, 241, 242]].tolist() == [
        *("login", "login", "unseeded-1", "billing", "delivery", "")
    ]
    assert answers.all_topics()[:3] == [["login"], ["login", "billing"], []]
    assert np.mean(answers.topics()[3:240] == TRUTH[3:]) > 0.95
    assert answers.proportions.sum(axis=1) == pytest.approx(1, abs=1e-5)
    model.save(tmp_path)
    loaded = SeededTopicModel.load(tmp_path)
    assert loaded.assign(texts).table() == answers.table()
    assert loaded.predict(TEXTS[2::-1]).tolist() == ["unseeded-1", "login", "login"]
    assert TEXTS[0] not in (tmp_path / "model.json").read_text()


def test_copies_with_different_labels_each_keep_their_own():
    model = fitted([*TEXTS, TEXTS[0]], {0: "login", 240: "delivery"})
    assert model.predict([*TEXTS, TEXTS[0]])[[0, 240]].tolist() == ["login", "delivery"]


@pytest.mark.parametrize("bindings", [[], ["Recipe.most_documents = 40"]])
def test_similar_documents_follow_even_from_outside_the_sample(bindings):
    garden = rows_of("garden", OPEN_TRUTH)
    labels = dict.fromkeys(garden[:10], "delivery") | {
        row: OPEN_TRUTH[row] for row in range(30) if row % 4 < 3
    }
    before, after = (fitted(OPEN_TEXTS, given, bindings=bindings) for given in (None, labels))
    assert np.mean(before.predict(OPEN_TEXTS)[garden[10:]] == "delivery") < 0.5
    assert np.mean(after.predict(OPEN_TEXTS)[garden[10:]] == "delivery") > 0.9
    assert set(after.top_words(20)["delivery"]) & set(THEMES["garden"].split())


@pytest.mark.parametrize("billing", [["tulip", "invoice", "refund"], ["tulip"]])
def test_a_seed_that_the_labels_contradict_loses_its_say(billing, tmp_path):
    holders = [row for row, text in enumerate(OPEN_TEXTS) if "tulip" in text]
    labels = dict.fromkeys(holders[:4], "other") | dict.fromkeys(
        rows_of("billing", OPEN_TRUTH)[:10], "billing"
    )
    seeds = SEEDS | {"billing": billing}
    assert set(fitted(OPEN_TEXTS, None, seeds).predict(OPEN_TEXTS)[holders]) == {"billing"}
    fitted(OPEN_TEXTS, labels, seeds).save(tmp_path)
    model = SeededTopicModel.load(tmp_path)
    answers = model.assign(OPEN_TEXTS)
    assert not any("billing" in answers.all_topics()[row] for row in holders)
    assert np.mean(answers.topics()[rows_of("billing", OPEN_TRUTH)] == "billing") > 0.9
    assert model.seeds == seeds


def test_a_label_may_name_a_new_topic(tmp_path):
    garden = rows_of("garden", OPEN_TRUTH)
    model = fitted(OPEN_TEXTS, dict.fromkeys(garden[:4], "Plants") | {garden[4]: "plants"}, config="default")
    assert model.label_names_ == [*SEEDS, "Plants", "other"]
    expected = ["Plants" if label == "garden" else label for label in OPEN_TRUTH]
    assert np.mean(model.predict(OPEN_TEXTS) == expected) > 0.95
    model.save_results(tmp_path, OPEN_TEXTS)
    assert np.array_equal(SeededTopicModel.load(tmp_path).transform(OPEN_TEXTS), model.transform(OPEN_TEXTS))


def test_long_documents_teach_through_their_passages():
    themes = {theme: [OPEN_TEXTS[row] for row in rows_of(theme, OPEN_TRUTH)] for theme in THEMES}
    texts = [". ".join(own[start : start + 6]) for own in themes.values() for start in range(0, 60, 6)]
    texts.append(". ".join(themes["billing"][:3] + themes["login"][:6]))
    labels = {0: "billing", 10: "delivery", 40: "login; billing"} | dict.fromkeys(
        [20, 30, 31, 32, 33], "login"
    )
    model = fitted(texts, labels, passages=9)
    assert model.predict(texts[:40]).tolist() == ["billing"] * 10 + ["delivery"] * 10 + ["login"] * 20
    assert model.transform(texts)[40, :3] == pytest.approx([1 / 3, 0, 2 / 3], abs=0.1)


def test_one_long_labelled_document_does_not_empty_the_topics():
    texts = [". ".join(TEXTS[start::3][first : first + 4]) for start in range(3) for first in range(0, 80, 4)]
    speech = ". ".join(planted(40, seed=1)[0])
    model = fitted([*texts, speech], {60: "other"}, passages=9)
    assert model.transform(texts)[:, :3].sum(1).mean() > 0.5


def test_one_label_does_not_move_the_shares_of_all_long_documents():
    sentences = [f"{text} as we have said so many times before" for text in planted(900)[0]]
    texts = [". ".join(sentences[start : start + 30]) for start in range(0, 900, 30)]

    def moved(*bindings):
        models = (fitted(texts, labels, passages=18, bindings=bindings) for labels in (None, {0: "login"}))
        return np.ptp([model.transform(texts)[1:, 2].mean() for model in models])

    assert moved() < 0.12 < moved("KernelCorrection.centred = 0.0") < moved("KernelCorrection.lead = 1.0")


def test_labels_come_as_a_mapping_a_table_or_a_file(tmp_path):
    dataset = Dataset(TEXTS, ids=[f"t{row}" for row in range(240)])
    table = pd.DataFrame({"ID": ["t0", "t1", "t2"], "Topic": ["login", None, "billing; login"]})
    table.to_csv(tmp_path / "labels.csv", sep=";", index=False)
    expected = fitted(dataset, {"t0": "login", "t2": ["billing", "login"]}).transform(dataset)
    for labels in (table, tmp_path / "labels.csv", [{"t0": "login"}, tmp_path / "labels.csv"]):
        assert np.array_equal(fitted(dataset, labels).transform(dataset), expected)
    assert np.array_equal(fitted(TEXTS, {"1": "login", "3": "billing;login"}).transform(TEXTS), expected)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({0: "biling"}, "'biling' names no topic. Did you mean 'billing'"),
        ({0: "log-in"}, "Did you mean 'login'"),
        ({0: "others"}, "Did you mean 'other'"),
        ({0: "billing, plants"}, "Did you mean 'billing'"),
        ({0: "plant", 1: "plants"}, "'plants' names no topic. Did you mean 'plant'"),
        ({0: "?"}, "cannot name a topic"),
        ({"0": "login", "t9": "login", "1": "login"}, "2 ids that no document has: '0', 't9'"),
        ([{"1": "login"}, {"1": "other"}], "the id '1' is 'login' and 'other'"),
        (TRUTH, "map ids to topics"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(SeedTopicError, match=message):
        fitted(TEXTS, labels)


@pytest.mark.parametrize("config", ["paper", "seed-match", "lda"])
def test_a_config_that_cannot_use_labels_refuses_them(config):
    with pytest.raises(SeedTopicError, match="cannot learn from labels"):
        estimator_for(config)[0].fit(TEXTS, labels={0: "billing"})


def test_empty_labels_change_nothing():
    with pytest.warns(SeedTopicWarning, match="all empty"):
        model = fitted(TEXTS, {0: "", 1: None})
    assert np.array_equal(model.transform(TEXTS), fitted(TEXTS, None).transform(TEXTS))


def test_evaluate_leaves_the_labelled_documents_out():
    model = fitted(TEXTS, {row: TRUTH[row] for row in range(6)}, unseeded=0)
    wrong_at_first = [*TRUTH[1:7], *TRUTH[6:]]
    for order in (slice(None), slice(None, None, -1)):
        with pytest.warns(SeedTopicWarning, match="labels for 6 of these documents"):
            assert model.evaluate(TEXTS[order], wrong_at_first[order], metrics=["F1"])["f1_micro"] == 1


def test_a_review_has_close_calls_and_every_topic_but_no_copies():
    mixed = ["invoice fee tax parcel van depot", "password token locked courier late lost"]
    texts = [*TEXTS, *(f"{mixed[0]} {number}" for number in range(20)), mixed[1], mixed[1], ""]
    model = fitted(texts, None, unseeded=0)
    review = model.review(texts, 8).to_pydict()
    assert sum(text.startswith(mixed[0]) for text in review["text"]) == review["text"].count(mixed[1]) == 1
    assert review["topic"] == [""] * 8
    assert set(review["suggested"][:3]) == set(SEEDS)
    assert review["text"] == [texts[int(id) - 1] for id in review["id"]]


def test_a_review_leaves_out_what_is_labelled():
    model = fitted(TEXTS, {row: TRUTH[row] for row in range(100)})
    with pytest.warns(SeedTopicWarning, match="Only 40 different documents"):
        review = model.review(TEXTS, 50, labels={row: TRUTH[row] for row in range(100, 200)})
    assert sorted(map(int, review["id"].to_pylist())) == list(range(201, 241))
    with pytest.raises(SeedTopicError, match="Did you mean 'RandomReview'"):
        model.review(TEXTS, 5, strategy="RandomReviews")
