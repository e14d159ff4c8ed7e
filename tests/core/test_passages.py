import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from seedtopic import Dataset, SeededTopicModel, SeedTopicError
from seedtopic.core import scoring
from seedtopic.core.text.rules import TextRules
from support import SEEDS, THEMES, planted

RANDOM = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def same_sentences_in_any_order_of_tests():
    RANDOM.bit_generator.state = np.random.default_rng(1).bit_generator.state


def sentences(theme, count):
    """Each has ten words."""
    return " ".join(
        " ".join(RANDOM.choice(THEMES[theme].split(), 10)).capitalize() + "." for _ in range(count)
    )


def speeches(count=30, concentration=1000):
    """Long texts in which the three themes have unlike shares."""
    sizes = 4 * RANDOM.multinomial(12, RANDOM.dirichlet([concentration] * 3, count))
    return [" ".join(map(sentences, SEEDS, row)) for row in sizes], sizes / 48


TEXTS, SHARES = speeches()


@pytest.fixture(scope="module")
def long_model():
    return SeededTopicModel(SEEDS, unseeded=0, device="cpu").fit(TEXTS)


def test_long_documents_get_their_true_shares_with_no_option(long_model, tmp_path):
    long_model.save(tmp_path)
    np.testing.assert_allclose(long_model.transform(TEXTS), SHARES, atol=0.07)
    np.testing.assert_array_equal(
        SeededTopicModel.load(tmp_path).transform(TEXTS), long_model.transform(TEXTS)
    )


def test_seeds_are_judged_and_texts_quoted_by_passage(long_model, tmp_path):
    assert [outcome.kept > 0.8 for outcome in long_model.diagnose(TEXTS)] == [True] * 3
    long_model.save_results(tmp_path, TEXTS)
    assert "passages" in (tmp_path / "report.html").read_text("utf-8")


def test_documents_are_cut_and_counted_once_whatever_the_seeds(monkeypatch):
    calls, tokenize = [], TextRules.tokenize
    monkeypatch.setattr(TextRules, "tokenize", lambda *given: calls.append(len(given[1])) or tokenize(*given))
    dataset = Dataset(["late parcel", *TEXTS])
    for seeds in (SEEDS, SEEDS | {"billing": ["inv*"]}):
        model = SeededTopicModel(seeds, config="seed-em", unseeded=0, passages=120)
        model.diagnose(answers := model.fit_assign(dataset))
    assert calls == [31, 121]
    np.testing.assert_array_equal(answers.proportions, model.transform(["late parcel", *TEXTS]))


def test_a_document_scores_the_same_in_any_batch(long_model, monkeypatch):
    texts = [TEXTS[0], "late parcel", "", "unheard " * 400, *TEXTS[1:4]]
    together = long_model.assign(texts).table()
    assert together["status"].to_pylist()[:4] == ["ok", "ok", "empty", "no-known-words"]
    monkeypatch.setattr(scoring, "_BATCH", 3)
    assert long_model.assign(texts).table() == together
    assert long_model.assign(texts[4:5]).table(["5"]) == together[4:5]


@pytest.mark.parametrize("size", [1, 10], ids=["read whole", "as passages"])
def test_a_model_of_short_texts_gives_a_mixed_one_its_shares(model, size):
    answer = model.assign([f"{sentences('billing', 7 * size)} {sentences('login', 3 * size)}"])
    np.testing.assert_allclose(answer.proportions, [[0.7, 0, 0.3]], atol=0.04)
    [row] = answer.table().to_pylist()
    assert (row["topic"], row["topics"]) == ("billing", "billing; login")
    assert row["confidence"] == pytest.approx(
        model._fitted.proportions(model.evidence(answer).matrix).max(), abs=1e-6
    )


def test_counts_get_their_shares_without_an_order(model):
    vectorizer = CountVectorizer()
    counts, words = vectorizer.fit_transform(TEXTS), vectorizer.get_feature_names_out()
    assert np.abs(model.transform(counts, vocabulary=words) - SHARES).mean() < 0.02
    with pytest.raises(SeedTopicError, match="no word order"):
        SeededTopicModel(SEEDS, passages=40).fit(counts, vocabulary=words)


def test_the_network_learns_words_topics_from_mixed_counts():
    vectorizer = CountVectorizer()
    texts, shares = speeches(100, concentration=0.3)
    dataset = Dataset(vectorizer.fit_transform(texts), vocabulary=vectorizer.vocabulary_)

    def error(*bindings):
        model = SeededTopicModel(SEEDS, unseeded=0, bindings=["Preprocessing.max_share = 1.0", *bindings])
        return np.abs(model.fit_transform(dataset) - shares).mean()

    assert error() < 0.8 * error("RefinedTargets.word_scale = 1.0")


def test_longer_training_does_not_spoil_the_shares_of_short_texts():
    texts, labels = planted()
    truth = np.equal.outer(labels, list(SEEDS))

    def error(**options):
        return np.abs(SeededTopicModel(SEEDS, unseeded=0, **options).fit_transform(texts) - truth).mean()

    assert error(bindings=["Trainer.steps = 150"]) < 1.1 * error(config="seed-em")


def test_a_sentence_gets_every_topic_that_it_names(model):
    texts = ["The parcel came but the invoice was wrong and so was my password", "tax and fee", "unheard"]
    assert list(map(sorted, model.predict_topics(texts))) == [sorted(SEEDS), ["billing"], []]
    assert model.predict_topics(["invoice, password, password reset"]) == [["login", "billing"]]


def test_a_free_topic_is_not_among_the_topics():
    model = SeededTopicModel(SEEDS, unseeded=1).fit(planted(themes=tuple(THEMES))[0])
    assert model.predict_topics(["tulip compost hedge", "tulip compost hedge parcel"]) == [[], ["delivery"]]


def test_passages_have_their_place_and_topic(model):
    first, second = f"<p class='é😀 parcel'>{sentences('billing', 20)}</p> ", sentences("login", 20)
    dataset = Dataset([first + second, "late parcel", None], ["long", "short", "none"], {"year": [1, 2, 3]})
    *rows, short, none = model.passage_table(dataset, keep="all").to_pylist()
    assert "".join(row["text"] for row in rows) == first + second
    for row in rows:
        assert (row["id"], row["year"], row["text"]) == (
            "long",
            1,
            (first + second)[row["start"] : row["end"]],
        )
        assert row["topic"] == ("billing" if row["start"] + row["end"] < 2 * len(first) else "login")
    assert [short[name] for name in ("id", "topic", "start", "end")] == ["short", "delivery", 0, 11]
    assert (none["status"], none["text"]) == ("empty", "")


def test_a_cut_does_not_turn_markup_into_words(model):
    text = f"{sentences('billing', 20)} <!-- {sentences('delivery', 30)} --> {sentences('billing', 20)}"
    assert model.transform([text])[0, 0] > 0.99


def test_token_lists_are_cut_too(long_model):
    tokens = [text.replace(".", "").split() for text in TEXTS]
    np.testing.assert_allclose(long_model.transform(tokens), SHARES, atol=0.07)
    last = long_model.passage_table(tokens[:1]).to_pylist()[-1]
    assert (last["end"], last["text"]) == (480, " ".join(tokens[0][last["start"] :]))


@pytest.mark.parametrize(("passages", "rows"), [("off", 1), (120, 4), (20, 24)])
def test_the_option_sets_the_size(passages, rows):
    model = SeededTopicModel(SEEDS, config="seed-em", unseeded=0, passages=passages).fit(TEXTS)
    assert len(model.passage_table(TEXTS[:1])) == rows


@pytest.mark.parametrize("passages", [0, "on", True, 2.5])
def test_a_wrong_size_is_refused(passages):
    with pytest.raises(SeedTopicError, match="passages, if not"):
        SeededTopicModel(SEEDS, passages=passages).fit(TEXTS)


@pytest.mark.filterwarnings("ignore:These documents are unlike")
@pytest.mark.parametrize("times", [1, 40], ids=["read whole", "as passages"])
def test_one_known_word_in_twenty_settles_little(long_model, times):
    answer = long_model.assign([("parcel " + "zebra " * 19) * times])
    assert answer.probabilities.max() < 0.5
    assert answer.proportions.max() < 0.55


@pytest.mark.parametrize("host", SEEDS)
def test_a_fit_on_passages_learns_from_their_context(host):
    """Garden words hold no seed, and meet the host's words only in other passages of their documents."""
    texts = [sentences(theme, 8) for theme in list(SEEDS) * 10]
    texts += [f"{sentences(host, 7)} {sentences('garden', 1)}" for _ in range(5)]
    model = SeededTopicModel(SEEDS, config="seed-em", unseeded=0, passages=10).fit(texts)
    assert model.predict(["tulip compost hedge"]).tolist() == [host]


def test_only_the_chosen_rows_are_learned_from():
    texts = [*TEXTS[:10], *(sentences("garden", 40) for _ in range(5))]
    model = SeededTopicModel(SEEDS, config="seed-em", unseeded=0).fit(texts, rows=range(10))
    assert "tulip" not in model.vocabulary_


def test_a_negative_seed_rules_its_topic_out_of_the_whole_document():
    seeds = SEEDS | {"billing": ["invoice", "refund", "-captcha"]}
    model = SeededTopicModel(seeds, config="seed-em", unseeded=0).fit(planted()[0])
    texts = ["invoice fee captcha", f"{sentences('billing', 40)} Captcha."]
    assert not model.transform(texts)[:, 0].any()
