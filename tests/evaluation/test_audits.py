import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from seedtopic import Dataset, SeededTopicModel, SeedTopicError, SeedTopicWarning
from seedtopic.evaluation.audits.drawing import Draw, allocate, stratify
from seedtopic.evaluation.audits.intervals import Design
from support import SEEDS, planted

TEXTS, THEMES = planted(900)
# The user disagrees with the model on a third of billing, which is most of the first group.
TRUTH = ["other" if theme == "billing" and row < 300 else theme for row, theme in enumerate(THEMES)]
DOCUMENTS = Dataset(TEXTS, columns={"part": ["early"] * 300 + ["late"] * 599 + ["last"]})


@pytest.fixture(scope="module")
def answers(model):
    answers = model.assign(DOCUMENTS)
    assert answers.topics().tolist() == THEMES
    return answers


def filled(model, answers, count=150, state=0):
    sample = model.audit_sample(answers, count, random_state=state).to_pandas()
    return sample.assign(topic=[TRUTH[int(id) - 1] for id in sample["id"]])


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


def test_a_census_gives_the_exact_figures(model, answers):
    audit = model.audit(answers, filled(model, answers, 900))
    assert audit.accuracy == pytest.approx([8 / 9] * 3)
    assert np.array(audit.topics["billing"]) == pytest.approx(np.outer([2 / 3, 1, 2 / 9], [1, 1, 1]))
    assert audit.topics["other"].precision == (None, 0, 1)
    assert audit.as_dict()["topics"]["other"]["recall"] == {"value": 0, "low": 0, "high": 0}


def test_the_sample_shows_no_answer(model, answers):
    sample = model.audit_sample(answers, 60).to_pydict()
    assert list(sample) == ["id", "text", "topic", "draw"]
    assert sample["topic"] == [""] * 60
    assert len({code.partition("x")[2][:8] for code in sample["draw"]}) == len(set(sample["id"])) == 60
    assert len({THEMES[int(id) - 1] for id in sample["id"][:10]}) == 3
    assert sample != model.audit_sample(answers, 60, random_state=1).to_pydict()


def test_a_stratified_estimate_by_the_textbook():
    design = Design(np.repeat([0, 1], [400, 600]), np.array([90_000, 10_000]))
    hits, everyone = np.r_[np.arange(400) < 100, np.arange(600) < 480], np.ones(1000, bool)
    variance = 0.81 * (1 - 400 / 90_000) * 0.25 * 0.75 / 399 + 0.01 * (1 - 600 / 10_000) * 0.8 * 0.2 / 599
    value, low, high = design.ratio(hits, everyone, ~everyone)
    assert value == pytest.approx(0.9 * 0.25 + 0.1 * 0.8)
    assert (low, high) == pytest.approx(stats.norm.interval(0.95, value, variance**0.5), abs=0.002)


@pytest.mark.parametrize("hits", [0, 1, 20, 99, 100])
def test_in_one_stratum_the_interval_is_nearly_that_of_jeffreys(hits):
    everyone = np.ones(100, bool)
    design = Design(np.zeros(100, int), np.array([10**8]))
    _, low, high = design.ratio(np.arange(100) < hits, everyone, ~everyone)
    jeffreys = stats.beta.interval(0.95, hits + 0.5, 100.5 - hits)
    assert (low, high) == pytest.approx(jeffreys, abs=0.007)


@pytest.mark.parametrize("accuracy", [0.1, 0.6, 0.98])
def test_intervals_hold_the_truth_however_poor_the_model(accuracy):
    random, sizes = np.random.default_rng(0), [0.6, 0.3, 0.08, 0.02]
    truth = random.choice(4, 3000, p=sizes)
    answers = np.where(random.random(3000) < accuracy, truth, random.choice(4, 3000, p=sizes[::-1]))
    strata, everyone = stratify(answers, random.random(3000), 100), np.ones(100, bool)
    members, drawn = zip(*strata, strict=True)
    design, held = Design(np.repeat(range(len(strata)), drawn), np.array(list(map(len, members)))), []
    for _ in range(200):
        rows = np.concatenate([random.choice(own, size, replace=False) for own, size in strata])
        measures = (truth == answers, truth == 0, truth == 3)
        held.append([holds(design.ratio(hit[rows], everyone, ~everyone), hit.mean()) for hit in measures])
    assert np.mean(held, axis=0).min() >= 0.92


@given(st.lists(st.integers(1, 300), min_size=1, max_size=8), st.integers(2, 400))
def test_strata_cover_everything_and_every_topic_is_seen(sizes, count):
    topics = np.repeat(range(len(sizes)), sizes)
    strata = stratify(topics, np.zeros(len(topics)), count := min(count, len(topics)))
    assert sorted(np.concatenate([members for members, _ in strata])) == list(range(len(topics)))
    assert sum(size for _, size in strata) == count
    assert all(min(2, len(members)) <= size <= len(members) for members, size in strata)


def test_small_topics_get_more_than_their_share():
    assert allocate(np.array([9000, 980, 17, 3]), 108).tolist() == [90, 10, 5, 3]


@given(st.tuples(*[st.integers(0, 2**32 - 1)] * 6), st.text(), st.text(max_size=70))
def test_a_draw_code_is_read_back_only_beside_its_text(numbers, text, noise):
    code = Draw(*numbers).code(text)
    assert Draw.from_code(code.upper(), text) == numbers
    assert Draw.from_code(code, text + "x") is None
    assert Draw.from_code(noise, text) is None


def test_stopping_early_gives_a_smaller_sample_and_skipping_widens_the_intervals(model, answers):
    sample = filled(model, answers)
    early = sample.assign(topic=sample["topic"].where(sample.index < 80, ""))
    audit = model.audit(answers, early.sort_values("text"))
    assert audit == model.audit(answers, sample[:80])
    assert audit.documents == 80
    assert holds(audit.accuracy, 8 / 9)
    assert audit.accuracy.high - audit.accuracy.low < 0.2

    with pytest.warns(SeedTopicWarning, match="were skipped"):
        audit = model.audit(answers, sample.replace({"topic": {"other": ""}}))
    assert audit.accuracy.value == 1
    assert holds(audit.accuracy, 8 / 9)
    assert holds(audit.topics["other"].share, 1 / 9)


def test_what_is_no_random_sample_is_refused(model, answers):
    sample = filled(model, answers)
    for bad, message in [
        (sample[sample["topic"] != "other"], "have been deleted"),
        (sample.assign(topic=""), "no labels yet"),
        (pd.concat([sample, filled(model, answers, state=1)]), "joins several samples"),
        (sample.assign(draw=sample["draw"][::-1].to_numpy()), "column draw has changed"),
        (model.review(answers, 5).to_pandas().assign(topic="login"), "from a review"),
        (sample.assign(topic="logn"), "Did you mean 'login'"),
    ]:
        with pytest.raises(SeedTopicError, match=message):
            model.audit(answers, bad)
    with pytest.raises(SeedTopicError, match="drawn from 900 documents, not 901"):
        model.audit([*TEXTS, "one more"], sample)


def test_a_sample_without_its_codes_is_weighed_by_the_models_answers(model, answers):
    labels = {0: "other", 3: "billing", 1: "delivery", 4: "delivery", 7: "delivery", 2: "login", 5: "login"}
    with pytest.warns(SeedTopicWarning, match="drawn at random"):
        assert model.audit(answers, labels).accuracy.value == pytest.approx((0.5 + 1 + 1) / 3)


def test_the_fits_own_labels_are_left_out(model, answers):
    sample = filled(model, answers)
    errors = sample[sample["topic"] == "other"]
    refitted = SeededTopicModel(SEEDS, config="seed-em", unseeded=0).fit(DOCUMENTS, labels=errors)
    with pytest.warns(SeedTopicWarning, match=f"learned from {len(errors)} documents"):
        audit = refitted.audit(DOCUMENTS, sample)
    assert audit.documents == 150 - len(errors)
    assert audit.topics["other"].share.value == 0
    assert holds(audit.topics["other"].share, (100 - len(errors)) / (900 - len(errors)))
    with pytest.warns(SeedTopicWarning, match="has them all"):
        assert set(refitted.audit_sample(DOCUMENTS, 900)["id"].to_pylist()).isdisjoint(errors["id"])


def test_documents_that_the_draw_passed_over_widen_the_intervals(model, answers):
    later = SeededTopicModel(SEEDS, config="seed-em").fit(TEXTS, labels=dict(enumerate(TRUTH[:300])))
    audit = model.audit(answers, filled(later, later.assign(TEXTS), 600))
    assert audit.accuracy == pytest.approx((1, 2 / 3, 1))


def test_a_sample_corrects_the_shares_of_groups(model, answers):
    def shares(**options):
        table = model.shares(answers, "part", **options).table().to_pandas()
        return table.set_index(["group", "topic"])

    with pytest.warns(SeedTopicWarning, match="no document of 1 groups.*'last'"):
        corrected = shares(sample=filled(model, answers))
    assert not holds(shares().loc["early", "other"], 1 / 3)
    assert holds(corrected.loc["early", "other"], 1 / 3)
    assert corrected.loc["early", "billing"].share == 0
    assert holds(corrected.loc["late", "billing"], 1 / 3)
    assert corrected.loc["last", "login"][["share", "low", "high"]].tolist() == [1, 0, 1]
    assert corrected.groupby("group")["share"].sum().tolist() == pytest.approx([1, 1, 1], abs=1e-5)


def test_corrected_shares_count_the_fits_own_labels():
    model = SeededTopicModel(SEEDS, config="seed-em").fit(TEXTS, labels=dict(enumerate(TRUTH[:150])))
    with warnings.catch_warnings(action="error"):
        shares = model.shares(TEXTS, sample=filled(model, model.assign(TEXTS), 750)).table()
    assert shares["share"].to_pylist() == pytest.approx([2 / 9, 1 / 3, 1 / 3, 1 / 9], abs=1e-5)
