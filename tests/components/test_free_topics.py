"""Documents that belong to no seeded topic, and one steady answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from seedtopic import SeededTopicModel
from seedtopic.components.selections.distinct import DistinctDocuments
from support import SEEDS, THEMES, planted

TEXTS, LABELS = planted(600, tuple(THEMES))


def named(topics):
    return np.where(np.isin(topics, list(SEEDS)), topics, "garden")


@pytest.mark.parametrize("unseeded", [1, 3, "auto"])
def test_documents_about_something_else_go_to_free_topics(unseeded):
    model = SeededTopicModel(SEEDS, unseeded=unseeded)
    assert (named(model.fit_predict(TEXTS)) == LABELS).mean() > 0.97
    assert len(model.topic_names_) == 3 + (1 if unseeded == "auto" else unseeded)
    assert set(model.top_words(5)["unseeded-1"]) <= set(THEMES["garden"].split())


def test_auto_changes_nothing_where_the_seeds_cover_everything():
    auto, closed = (SeededTopicModel(SEEDS, unseeded=n).fit_transform(planted(600)[0]) for n in ("auto", 0))
    assert_array_equal(auto, closed)


@pytest.mark.parametrize("share", [0.1, 0.2, 0.4, 0.8])
def test_auto_finds_any_share_of_other_documents(share):
    inside, labels = planted(round(1000 * (1 - share)))
    outside = planted(round(1000 * share), ("garden",))[0]
    topics = named(SeededTopicModel(SEEDS, config="seed-em").fit_predict([*inside, *outside]))
    assert (topics == [*labels, *["garden"] * len(outside)]).mean() > 0.97


def test_a_background_needs_more_documents_where_the_topics_are_easy_to_tell_apart():
    inside, outside = planted(700)[0], planted(300, ("garden",))[0]

    def free_topics(*bindings):
        model = SeededTopicModel(SEEDS, config="seed-em", bindings=["Outsiders.rare_recall = 1.0", *bindings])
        return len(model.fit([*inside, *outside]).topic_names_) - 3

    assert free_topics() == 0 < free_topics("Outsiders.by_confusion = 0.0")


def test_a_single_seeded_topic_gets_a_rival():
    texts, labels = planted(200, ("billing", "garden"))
    topics = SeededTopicModel({"billing": SEEDS["billing"]}).fit_predict(texts)
    assert [topic == "billing" for topic in topics] == [label == "billing" for label in labels]


def test_free_topics_that_were_asked_for_are_there_in_a_covered_corpus():
    sizes = SeededTopicModel(SEEDS, unseeded=2).fit_assign(planted(600)[0]).sizes()
    assert min(sizes[name] for name in SEEDS) > 150


def test_the_order_of_the_rows_does_not_matter():
    order, model = np.random.default_rng(0).permutation(len(TEXTS)), SeededTopicModel(SEEDS)
    assert_array_equal(model.fit_transform(np.array(TEXTS)[order]), model.fit_transform(TEXTS)[order])


def test_the_stages_before_the_network_draw_no_random_numbers():
    first, second = (
        SeededTopicModel(SEEDS, config="seed-em", random_state=n).fit_transform(TEXTS) for n in (0, 1)
    )
    assert_array_equal(first, second)


@pytest.mark.parametrize(
    "ending", ["", "dear person{0}", "about {1}"], ids=["copies", "names", "common words"]
)
def test_copies_of_a_message_do_not_capture_a_topic(ending):
    (texts, labels), words = planted(300), " ".join(THEMES.values()).split()
    copies = [
        f"automatic reply never share your password with anybody ever regards {ending.format(n, word)}"
        for n, word in enumerate(np.resize(words, 200))
    ]
    model = SeededTopicModel({name: words[:1] for name, words in SEEDS.items()}, config="seed-em")
    answers = model.fit_assign([*texts, *copies])
    assert (answers.topics()[:300] == labels).mean() > 0.97
    assert len(answers.topics()) == 500
    assert len(answers.fit.training_rows) <= 303


def test_a_corpus_that_is_there_three_times_gives_the_same_answer():
    once, thrice = (SeededTopicModel(SEEDS, config="seed-em").fit(TEXTS * copies) for copies in (1, 3))
    assert_array_equal(once.transform(TEXTS), thrice.transform(TEXTS))


@given(st.lists(st.lists(st.integers(0, 2), min_size=3, max_size=3), min_size=1), st.randoms())
def test_copies_are_few_and_documents_come_in_one_order(rows, random):
    def chosen(rows):
        return [
            tuple(rows[row])
            for row in DistinctDocuments(kept=1)(sparse.csr_array(np.array(rows, np.float32)))
        ]

    assert sorted(chosen(rows)) == sorted(set(map(tuple, rows)))
    assert chosen(random.sample(rows, len(rows))) == chosen(rows)
