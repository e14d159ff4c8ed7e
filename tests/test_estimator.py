from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from seedtopic import SeededTopicModel, SeedTopicError, SeedTopicWarning
from support import SEEDS, VECTORS, planted

TEXTS, LABELS = planted()
NEW_TEXTS, NEW_LABELS = planted(45, seed=1)


def test_the_random_state_matters_and_the_callers_is_untouched(model):
    before, threads = torch.get_rng_state(), torch.get_num_threads()
    other = clone(model).set_params(random_state=1, threads=1).fit_transform(TEXTS)
    assert not np.array_equal(other, model.transform(TEXTS))
    assert torch.equal(torch.get_rng_state(), before)
    assert torch.get_num_threads() == threads


def test_fits_in_threads_repeat(model):
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(lambda _: clone(model).fit_transform(TEXTS), range(3)):
            assert_array_equal(result, model.transform(TEXTS))


def test_the_callers_torch_settings_do_not_matter(model, request):
    request.addfinalizer(lambda: torch.set_default_dtype(torch.float32))
    torch.set_default_dtype(torch.float64)
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert_array_equal(clone(model).fit_transform(TEXTS), model.transform(TEXTS))


@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
def test_a_numpy_generator_can_be_the_random_state(model, generator):
    first, again, other = (
        clone(model).set_params(random_state=generator(seed)).fit_transform(TEXTS) for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_answers_of_another_fit_are_worked_out_again():
    model = SeededTopicModel(SEEDS, config="seed-em", unseeded=0)
    answers = model.fit_assign(TEXTS, ids=range(100, 340))
    assert model.assign(answers) is answers
    rotated = dict(zip([*SEEDS][1:] + [*SEEDS][:1], SEEDS.values(), strict=True))
    other = clone(model).set_params(seeds=rotated).fit(answers)
    assert (model.evaluate(answers, LABELS)["f1_macro"], other.evaluate(answers, LABELS)["f1_macro"]) == (
        1,
        0,
    )
    model.set_params(seeds=rotated).fit(TEXTS)
    assert_array_equal(model.predict(answers), other.predict(TEXTS))
    assert model.assign(answers).table()["id"][0].as_py() == "100"
    assert model.check(answers) == model.check(TEXTS)


def test_a_search_scores_with_labels_and_without():
    wrong = dict(zip(SEEDS, [["today"], ["week"], ["help"]], strict=True))
    for labels in (LABELS, None):
        search = GridSearchCV(SeededTopicModel(config="seed-match"), {"seeds": [wrong, SEEDS]}, cv=2)
        assert search.fit(TEXTS, labels).best_params_ == {"seeds": SEEDS}
    assert search.best_estimator_.score(["invoice", "parcel"], ["billing", "billing"]) == pytest.approx(1 / 3)


def test_the_default_says_that_it_does_not_use_word_vectors(model):
    with pytest.warns(SeedTopicWarning, match="does not use --word-vectors"):
        assert_array_equal(clone(model).fit_transform(TEXTS, word_vectors=VECTORS), model.transform(TEXTS))


def test_every_form_of_input_gives_the_same_fit(model):
    expected, vectorizer = model.transform(TEXTS), CountVectorizer()
    counts = vectorizer.fit_transform(TEXTS)
    for documents in (
        [text.upper().split() for text in TEXTS],
        iter(TEXTS),
        pd.Series(TEXTS),
        np.array(TEXTS),
        pd.Series(TEXTS, dtype="string[pyarrow]", index=range(240, 0, -1)),
        pa.chunked_array([TEXTS[:9], TEXTS[9:]]),
    ):
        assert_array_equal(clone(model).fit_transform(documents), expected)
    for vocabulary in (vectorizer.get_feature_names_out(), vectorizer.vocabulary_):
        from_counts = clone(model).fit(counts, vocabulary=vocabulary)
        assert_array_equal(from_counts.transform(counts), expected)
        assert_array_equal(from_counts.transform(TEXTS), expected)


def test_documents_without_a_topic_keep_their_row(model):
    texts = ["", "invoice", None, float("nan"), " ... ", "the zebra"]
    assert model.predict(texts).tolist() == ["", "billing", "", "", "", ""]
    np.testing.assert_allclose(model.transform(texts)[[0, 5]], 1 / 3)
    statuses = model.assign(texts).table(list("abcdef"))["status"].to_pylist()
    assert statuses == ["empty", "ok", "empty", "empty", "empty", "no-known-words"]
    assert model.predict(pd.Series(["invoice", None], dtype="string")).tolist() == ["billing", ""]
    assert model.transform([]).shape == (0, 3)
    assert_array_equal(clone(model).fit_transform(["", *TEXTS, None])[1:-1], model.transform(TEXTS))


def test_phrases_and_stop_words_work_as_seeds():
    texts = ["credit card declined", "card credit for a birthday", "before the party", "declined again"]
    model = SeededTopicModel({"pay": ["Credit Card"], "time": ["before"]}, config="seed-match")
    assert model.fit_predict(texts).tolist() == ["pay", "", "time", ""]
    assert "Credit Card" in model.top_words()["pay"]


def test_the_smallest_corpus():
    model = SeededTopicModel({"a": ["ant"], "b": ["bee"]})
    assert model.fit_predict(["ant", "bee"]).tolist() == ["a", "b"]


def test_scikit_learn_pipelines_and_pandas_output():
    pipeline = make_pipeline(SeededTopicModel(SEEDS, unseeded=1), LogisticRegression()).set_output(
        transform="pandas"
    )
    assert pipeline.fit(TEXTS, LABELS).score(NEW_TEXTS, NEW_LABELS) == 1
    assert list(pipeline[0].transform(NEW_TEXTS).columns) == [*SEEDS, "unseeded-1"]
    with pytest.raises(NotFittedError):
        clone(pipeline[0]).predict(NEW_TEXTS)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"unseeded": -1}, "unseeded.*whole number"),
        ({"unseeded": "some"}, "unseeded.*whole number"),
        ({"unseeded": 500}, "cannot fill 500 free topics"),
        ({"unseeded": 5000}, "at most 1,000"),
        ({"unseeded": 2, "config": "seed-match"}, "cannot learn free topics"),
        ({"unseeded": 0, "seeds": {"only": ["invoice"]}}, "single topic"),
        ({"random_state": 1.5}, "random_state"),
        ({"threads": 0}, "threads"),
        ({"device": "cuda:99"}, "not available"),
        ({"language": "xx"}, "no language"),
        ({"bindings": ["NeuralModel.supervision = [@SeedWordTargets()]"]}, "warm_start needs"),
        ({"bindings": ["Trainer.learning_rate = 1e30"]}, "loss term .* is not finite"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(SeedTopicError, match=message):
        SeededTopicModel(**{"seeds": SEEDS} | parameters).fit(TEXTS)


@pytest.mark.parametrize("texts", [[], ["", None]])
def test_a_corpus_without_words(texts):
    with pytest.raises(SeedTopicError, match="hold no words"):
        SeededTopicModel(SEEDS).fit(texts)


def test_a_large_corpus_is_sampled_but_keeps_its_rare_seeds():
    texts = [*planted(900)[0], "tulip compost"]
    model = SeededTopicModel(
        SEEDS | {"garden": ["tulip"]}, unseeded=0, bindings=["Recipe.most_documents = 200"]
    )
    assert model.fit_predict(texts).tolist() == [*planted(900)[1], "garden"]
    assert 200 <= len(model._fitted.training_rows) < 250


def test_an_overlong_document_is_refused():
    with pytest.raises(SeedTopicError, match="Document 2 has over 20,000,000 characters"):
        SeededTopicModel(SEEDS).fit(["invoice", "a" * 20_000_001])


def test_explain_keeps_the_text_and_gives_words_their_topics(model):
    text = "The INVOICE, <b>refund</b> &amp; tax:\n parcel?"
    explanation = model.explain(text)
    assert "".join(span.text for span in explanation.spans) == text
    assert explanation.topic == "billing"
    expected = [("INVOICE", "billing"), ("refund", "billing"), ("tax", "billing"), ("parcel", "delivery")]
    assert [(span.text, span.topic) for span in explanation] == expected
    assert "&lt;b&gt;" in explanation._repr_html_()
    assert list(model.explain("")) == []


def test_a_notebook_shows_the_topics(model):
    assert "billing" in model._repr_mimebundle_()["text/html"] == model._repr_html_()
    assert clone(model)._repr_html_() is None
