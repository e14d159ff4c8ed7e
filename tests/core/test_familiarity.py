import numpy as np
import pytest

from seedtopic import Dataset, SeedTopicWarning
from seedtopic.core.familiarity import Familiarity, doubted
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.vocabulary import Vocabulary
from support import planted

GIBBERISH = "qwer asdf zxcv hjkl uiop invoice bnm rtyu fghj cvbn"


def test_the_usual_share_and_the_trust_by_hand():
    # Of 7 words with a meaning, 3 are "cat". "dog" is in the vocabulary only by the narrowest margin.
    counts, vocabulary = (
        Dataset(["the cat dog 12", "cat dog emu", "cat fox"]).counts(TextRules()),
        Vocabulary(["cat", "dog"]),
    )
    assert Familiarity.of(counts, vocabulary, 0.5) == Familiarity(3 / 7, 1.5 / 7)
    np.testing.assert_allclose(
        Familiarity(1, 0.8).trust(counts, vocabulary), [1, 2 / 3 / 0.8, 0.5 / 0.8], 1e-5
    )
    np.testing.assert_allclose(doubted(np.array([[0.9, 0.1, 0]]), np.array([0.5])), [[0.75, 0.25, 0]])


def test_confidence_falls_when_few_words_are_known(model):
    answers = model.assign(["invoice", "so it was the invoice of 2024", GIBBERISH])
    alone, padded, gibberish = answers.probabilities.max(axis=1)
    assert alone == padded > 0.8
    assert gibberish < 0.5
    assert set(answers.topics()) == {"billing"}


def test_a_file_unlike_the_corpus_gets_one_warning(model, run, tmp_path, monkeypatch):
    model.predict(planted(50, seed=3)[0])
    with pytest.warns(SeedTopicWarning, match="unlike those of the fit"):
        model.predict([GIBBERISH] * 3)
    monkeypatch.setattr("seedtopic.core.files.documents._BATCH_ROWS", 5)
    model.save(tmp_path / "model")
    (tmp_path / "new.txt").write_text(f"{GIBBERISH}\n" * 20)
    assert (
        run("predict", tmp_path / "model", tmp_path / "new.txt", "--out", tmp_path / "out.csv").err.count(
            "are unlike"
        )
        == 1
    )
