"""Seeds that are wrong, rare or there by accident must not invent a topic."""

import logging
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch

from seedtopic import SeededTopicModel
from seedtopic.components.refinements.evidence import SeedEvidence
from seedtopic.components.refinements.rare_topics import RareTopics, claimed_shares, seed_lifts
from seedtopic.components.seed_weightings.strays import frequent_seeds, profiles
from support import SEEDS, THEMES, make_problem, planted

UNLIMITED = "RareTopics.of_median = 0.0"


def with_word(texts, word, rows):
    return [f"{text} {word}" if row in rows else text for row, text in enumerate(texts)]


def size_of_zoo(texts, seeds=SEEDS, unseeded="auto", bindings=(), labels=None):
    model = SeededTopicModel(
        seeds | {"zoo": ["zebra"]}, config="seed-em", unseeded=unseeded, bindings=bindings
    )
    return model.fit_assign(texts, labels=labels).sizes()["zoo"]


def test_a_frequent_wrong_seed_does_not_take_a_topic_over(caplog):
    random, labels = np.random.default_rng(0), list(SEEDS) * 600
    themes = [
        [label if random.random() < 0.6 else random.choice(labels) for _ in range(8)] for label in labels
    ]
    texts = [" ".join(f"{theme}{random.integers(150)}" for theme in own) for own in themes]
    for word, rows in ("invoice", range(0, 90, 3)), ("parcel", range(1, 90, 3)), ("van", range(1, 1800, 3)):
        texts = with_word(texts, word, rows)
    texts = with_word(texts, "password", range(2, 180, 3))
    seeds = {"billing": ["invoice", "van"], "delivery": ["parcel"], "login": ["password"]}

    def accuracy(*bindings):
        model = SeededTopicModel(seeds, config="seed-em", unseeded=0, bindings=bindings)
        return (model.fit_predict(texts) == labels).mean()

    with caplog.at_level(logging.INFO, "seedtopic"):
        assert accuracy() > 0.9
    assert "'billing': the documents with 'van' read like those of 'delivery'" in caplog.text
    assert accuracy("Recipe.seed_weighting = None") < 0.85


def test_a_frequent_right_seed_keeps_its_say(caplog):
    texts = with_word(planted(900)[0], "billing", range(0, 90, 3))
    with caplog.at_level(logging.INFO, "seedtopic"):
        SeededTopicModel(SEEDS | {"billing": ["billing", "invoice"]}, config="seed-em").fit(texts)
    assert "counts less" not in caplog.text


def test_frequent_seeds_and_profiles_by_hand():
    # The words are in 2, 3, 20, 1 and 2 documents. The third needs over 4 * (2 + 3).
    counts = np.eye(5)[np.repeat(range(5), [2, 3, 20, 1, 2])]
    problem = make_problem(counts.tolist(), [[1, 0], [1, 0], [1, 0], [0, 1], [0, 1]])
    ranks = torch.tensor([[1.0, 1], [2, 1], [3, 1], [1, 2], [1, 1]])
    words, topics = frequent_seeds(SeedEvidence(replace(problem, seed_ranks=ranks)))
    assert (words.tolist(), topics.tolist()) == ([1], [0])

    problem = make_problem([[1, 1, 0], [1, 0, 2], [0, 1, 1], [0, 0, 1]], [[1], [0], [0]])
    rest = problem.corpus.tfidf.dense().numpy() * [0, 1, 1]
    expected = (rest[:2] - rest.mean(0)).sum(0) / (2 + 5) / np.sqrt(rest.mean(0) + 1e-4)
    assert profiles(SeedEvidence(problem), problem.seeds)[:, 0].numpy() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("unseeded", [0, "auto"])
def test_a_topic_whose_seed_hardly_occurs_stays_small(unseeded):
    texts = with_word(planted(800, tuple(THEMES))[0], "zebra", (3, 7))
    model = SeededTopicModel(SEEDS | {"zoo": ["zebra"]}, unseeded=unseeded)
    assert 1 <= model.fit_assign(texts).sizes()["zoo"] <= 6
    assert model.diagnose(texts)[3].verdict == "scarce"
    assert size_of_zoo(texts, unseeded=0, bindings=[UNLIMITED]) > 20


@pytest.mark.parametrize(("step", "least", "most"), [(4, 140, 220), (1, 1, 36)], ids=["real", "by accident"])
def test_a_rare_seed_gets_a_theme_only_if_its_documents_are_of_that_theme(step, least, most):
    texts = with_word(planted(800, tuple(THEMES))[0], "zebra", range(3, 3 + 12 * step, step))
    assert least <= size_of_zoo(texts) <= most


def test_a_seed_in_many_unlike_documents_gets_no_theme_unless_a_label_speaks_for_it():
    texts = with_word(planted(1600, tuple(THEMES))[0], "zebra", range(60))
    assert size_of_zoo(texts, unseeded=0) <= 180
    assert (
        size_of_zoo(texts, unseeded=0, bindings=["RareTopics.alike = -9.0", "RareTopics.gathered = 0.0"])
        > 300
    )
    assert size_of_zoo(texts, unseeded=0, labels={3: "zoo"}) > 300


def test_a_seed_in_a_few_alike_documents_does_not_take_half_of_another_topic():
    texts, _ = planted(1500)
    for row in range(0, 1500, 6):
        texts[row] += " annual plan renewal quote discount"
    texts = with_word(texts, "zebra", range(0, 150, 6))
    assert size_of_zoo(texts) <= 60
    assert size_of_zoo(texts, bindings=["RareTopics.claimed = 9.0"]) > 90
    assert size_of_zoo(texts, bindings=["RareTopics.plenty = 25.0"]) > 90
    assert size_of_zoo(texts, unseeded=0) > 90, "the user vouches for the topic"


def test_size_limits_by_hand():
    problem = make_problem([[1, 0, 0]] * 8 + [[0, 1, 0], [0, 0, 1]] * 100, np.eye(3).tolist())
    rare = RareTopics(enough=16.0, enough_if_vouched=4.0, steepness=2.0)
    assert rare.limits(SeedEvidence(problem)) == {0: 8 * (1 + (8 / 16) ** 2)}
    assert rare.limits(SeedEvidence(replace(problem, vouched=[0]))) == {0: 8 * (1 + (8 / 4) ** 2)}


def test_likeness_is_in_standard_errors():
    random = np.random.default_rng(0)
    held, words = random.random((400, 30)) < 0.1, random.random((400, 60)) < 0.2
    held[:, 0], words[:40, :6] = np.arange(400) < 40, True
    problem = make_problem(np.hstack([held, words]).tolist(), np.eye(90, 30).tolist())
    rest = problem.corpus.tfidf.dense().numpy()[:, 30:]
    products = (rest - rest.mean(0)) @ (rest - rest.mean(0)).T
    usual = products[np.triu_indices(400, 1)]
    expected = []
    for rows in held.T:
        pairs = [products[pair] for pair in combinations(np.flatnonzero(rows), 2)]
        expected.append((np.mean(pairs) - usual.mean()) / usual.std() * np.sqrt(len(pairs)))
    assert SeedEvidence(problem).likeness.numpy() == pytest.approx(expected, rel=0.2, abs=0.01)
    assert expected[0] > 10 > 3 > max(expected[1:])


def test_claims_and_lifts_by_hand():
    # Topic 0 wins eight documents: four with its seed, one with 1's. Topic 1 wins six: one, and two with 0's.
    problem = make_problem(np.eye(3)[[0] * 4 + [2] * 3 + [1] * 2 + [0] * 2 + [2] * 3].tolist(), np.eye(3, 2))
    seeds, context = SeedEvidence(problem), torch.eye(2)[[0] * 8 + [1] * 6]
    assert seed_lifts(seeds, context).tolist() == pytest.approx([(4 / 8) / (2 / 6), (1 / 6) / (1 / 8)])
    shares = claimed_shares(seeds, context)
    assert shares.tolist() == pytest.approx(
        [1 / (4 * (1 + 1) / (6 + 3) + 1), 2 / (5 * (4 + 1) / (8 + 3) + 1)]
    )
