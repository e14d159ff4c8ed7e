import pytest
from numpy.testing import assert_array_equal

from seedtopic import SeededTopicModel, SeedTopicError
from support import planted

TEXTS, LABELS = planted()
DESCRIBED = {
    "billing": ["I paid the wrong price, and the tax on my Invoice."],
    "delivery": ["van", "my parcel has not been delivered"],
    "login": ["I cannot reset my password"],
}


def test_a_sentence_describes_its_topic(tmp_path):
    model = SeededTopicModel(DESCRIBED, unseeded=0)
    assert model.fit_predict(TEXTS).tolist() == LABELS
    model.save(tmp_path)
    loaded = SeededTopicModel.load(tmp_path)
    assert loaded.seeds == DESCRIBED
    assert_array_equal(loaded.transform(TEXTS), model.transform(TEXTS))
    verdicts = [(seed.seed.partition("^")[0], seed.verdict) for seed in loaded.diagnose(TEXTS)[1].seeds]
    assert verdicts == [("van", "helped"), (DESCRIBED["delivery"][1], "describes"), ("parcel", "helped")]
    sentence, *words = model.check(TEXTS).topics[0].seeds
    assert (sentence.missing, "description" in sentence.read_as) == (None, True)
    assert [word.seed.partition("^")[0] for word in words] == ["price", "tax", "invoice"]


def test_a_long_phrase_that_documents_hold_stays_a_phrase():
    texts = [*["department of health and human services"] * 3, "human error", "parcel"]
    model = SeededTopicModel(
        {"a": ["Department of Health and Human Services"], "b": ["parcel"]}, config="seed-match"
    )
    assert model.fit_predict(texts).tolist() == ["a", "a", "a", "", "b"]


def test_a_sentence_without_a_word_of_the_corpus_is_refused():
    with pytest.raises(SeedTopicError, match="'login' has no usable seed"):
        SeededTopicModel(DESCRIBED | {"login": ["zebras graze at dawn"]}).fit(TEXTS)
