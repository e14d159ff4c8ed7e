import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from seedtopic import SeededTopicModel, SeedTopicError
from seedtopic.components.sentences import sentence_vectors
from support import QUICK, SEEDS, VECTORS, estimator_for, planted

CPU = torch.device("cpu")


@pytest.fixture
def hub(monkeypatch):
    """Stands in for sentence_transformers, with one model that has to be downloaded."""
    seen = SimpleNamespace(downloads=0, encoded=[])

    class Encoder:
        max_seq_length = 512

        def __init__(self, name, local_files_only, **options):
            if local_files_only:
                raise OSError("not on this machine")
            seen.downloads += 1

        def encode(self, texts, **options):
            seen.encoded += texts
            return np.array([[len(text), 1.0] for text in texts])

    monkeypatch.setitem(sys.modules, "sentence_transformers", SimpleNamespace(SentenceTransformer=Encoder))
    return seen


def test_each_text_is_encoded_once(hub):
    assert sentence_vectors("far/one", ["ccc", "a", "ccc"], CPU, download=True)[:, 0].tolist() == [3, 1, 3]
    assert sentence_vectors("far/one", ["a", "bb"], CPU, download=True)[:, 0].tolist() == [1, 2]
    assert hub.encoded == ["a", "ccc", "bb"]


def test_scoring_never_downloads(hub):
    with pytest.raises(SeedTopicError, match="hf download far/two"):
        sentence_vectors("far/two", ["a"], CPU)
    assert hub.downloads == 0


def test_a_real_encoder_from_a_folder(tmp_path):
    library, transformers = pytest.importorskip("sentence_transformers"), pytest.importorskip("transformers")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *VECTORS]
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).save_pretrained(tmp_path)
    transformers.BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(tmp_path)
    texts, labels = planted()
    bindings = [*QUICK["pretrained"], f"sentence_model = {str(tmp_path)!r}"]
    assert (
        SeededTopicModel(SEEDS, config="pretrained", bindings=bindings).fit_predict(texts) == labels
    ).mean() > 0.9
    expected = library.SentenceTransformer(str(tmp_path)).encode(texts[:2], normalize_embeddings=True)
    np.testing.assert_allclose(sentence_vectors(str(tmp_path), texts[:2], CPU), expected, atol=1e-5)


def test_word_vectors_place_documents_that_share_no_word_with_any_seeded_one():
    texts = ["invoice refund", "parcel courier", "tax fee", "van depot"] * 10
    model = SeededTopicModel({"a": ["invoice"], "b": ["parcel"]}, config="word-vectors", unseeded=0)
    assert model.fit_predict(texts, word_vectors=VECTORS).tolist() == ["a", "b"] * 20
    with pytest.raises(SeedTopicError, match="--word-vectors"):
        model.fit(texts)


@pytest.mark.parametrize("config", ["word-vectors", "pretrained"])
@pytest.mark.parametrize("binding", ["RefinedTargets.sharpness = 0.1", "VectorView.share = 1.0"])
def test_bindings_reach_the_stages_behind_a_second_view(config, binding):
    model, inputs = estimator_for(config, bindings=["Trainer.steps = 1"], unseeded=0)
    usual = model.fit(planted()[0], **inputs).history_
    assert model.set_params(bindings=[*model.bindings, binding]).fit(planted()[0], **inputs).history_ != usual


def test_a_source_without_a_scorer_cannot_stand_alone():
    model = SeededTopicModel(
        SEEDS, config="seed-em", bindings=["SupervisionOnly.supervision = @SentenceTargets()"]
    )
    with pytest.raises(SeedTopicError, match="offers a scorer"):
        model.fit(planted()[0])
