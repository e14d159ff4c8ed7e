import os
import re
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from seedtopic import SeededTopicModel, SeedTopicError
from seedtopic.components import sentences
from seedtopic.components.embedders.sentences import SentenceEmbedder
from seedtopic.components.sentence_cache import CACHE_VARIABLE, sentence_vectors
from seedtopic.components.sentences import MULTILINGUAL_MODEL, load_encoder
from seedtopic.core.runtime import limited_threads
from support import QUICK, SEEDS, VECTORS, HashedWords, as_sparse, estimator_for, planted

CPU = torch.device("cpu")


@pytest.fixture
def hub(monkeypatch):
    """Stands in for sentence_transformers, with one model that has to be downloaded."""
    seen = SimpleNamespace(downloads=0, encoded=[], weights=torch.rand(2))

    class Encoder:
        max_seq_length = 512

        def __init__(self, name, local_files_only, **options):
            if local_files_only:
                raise OSError("not on this machine")
            seen.downloads += 1

        def state_dict(self):
            return {"weights": seen.weights}

        def encode(self, texts, **options):
            seen.encoded += texts
            return np.array([[len(text), 1.0] for text in texts])

    monkeypatch.setitem(sys.modules, "sentence_transformers", SimpleNamespace(SentenceTransformer=Encoder))
    return seen


def test_each_text_is_encoded_once(hub):
    encoder = load_encoder("far/one", CPU, to_fit=True)
    assert sentence_vectors(encoder, ["ccc", "a", "ccc"], CPU)[:, 0].tolist() == [3, 1, 3]
    assert sentence_vectors(encoder, ["a", "bb"], CPU)[:, 0].tolist() == [1, 2]
    assert hub.encoded == ["a", "ccc", "bb"]


def test_scoring_never_downloads(hub):
    with pytest.raises(SeedTopicError, match="hf download far/two"):
        load_encoder("far/two", CPU)
    assert hub.downloads == 0


def save_bert(folder, **settings):
    """A small random encoder. Returns it as sentence-transformers reads it."""
    library, transformers = pytest.importorskip("sentence_transformers"), pytest.importorskip("transformers")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *VECTORS]
    words += sorted(set(re.findall(r"\w+", " ".join(sentences._PROBES).lower())) - set(words))
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    bert = transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes, **settings))
    for name, parameter in bert.named_parameters():
        parameter.data += torch.randn_like(parameter) * (1 if "word" in name else 0.1)
    bert.save_pretrained(folder)
    transformers.BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(folder)
    encoder = library.SentenceTransformer(str(folder), device="cpu")
    encoder.max_seq_length = 128
    return encoder


@pytest.mark.parametrize(("ending", "tolerance"), [("", 0.02), (":float32", 1e-5)])
def test_a_real_encoder_gives_the_librarys_vectors(tmp_path, ending, tolerance):
    texts = [*planted()[0][:5], "", "Invoice " * 300 + "parcel " * 100]
    expected = save_bert(tmp_path).encode(texts, normalize_embeddings=True)
    loaded = load_encoder(f"{tmp_path}{ending}", CPU, to_fit=True)
    assert loaded.revision.endswith("-int8") == (not ending)
    np.testing.assert_allclose(sentence_vectors(loaded, texts, CPU), expected, atol=tolerance)


def test_a_vector_in_integers_depends_on_neither_the_batch_nor_the_threads(tmp_path):
    save_bert(tmp_path)
    texts, loaded = [*planted()[0][:20], "tax"], load_encoder(str(tmp_path), CPU, to_fit=True)
    with limited_threads(2):
        together = loaded.encode(texts)
    np.testing.assert_array_equal(together, [loaded.encode([text])[0] for text in texts])
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_an_encoder_that_the_integers_would_get_wrong_stays_in_floats(tmp_path):
    save_bert(tmp_path, hidden_act="tanh")
    assert not load_encoder(str(tmp_path), CPU, to_fit=True).revision.endswith("-int8")


@pytest.mark.parametrize("ending", ["", ":float32"])
def test_a_saved_model_computes_as_its_fit_did(tmp_path, monkeypatch, ending):
    save_bert(folder := tmp_path / "encoder")
    (texts, labels), name = planted(), f"{folder}{ending}"
    bindings = [*QUICK["pretrained"], f"sentence_model = {name!r}"]
    model = SeededTopicModel(SEEDS, config="pretrained", bindings=bindings).fit(texts)
    assert model.score(texts, labels) > 0.9
    expected = model.transform(texts)
    model.save(tmp_path / "model")
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "empty cache"))
    np.testing.assert_allclose(
        SeededTopicModel.load(tmp_path / "model").transform(texts), expected, atol=1e-5
    )
    save_bert(folder)
    with pytest.raises(SeedTopicError, match="other weights than in the fit"):
        model.transform(texts)


@pytest.mark.parametrize("has_revision", [True, False])
def test_a_model_from_before_the_integers_keeps_its_floats(tmp_path, has_revision):
    texts = planted()[0][:5]
    expected = save_bert(tmp_path).encode(texts, normalize_embeddings=True)
    fastest = load_encoder(str(tmp_path), CPU, to_fit=True)
    sentence_vectors(fastest, texts, CPU)  # these must not come back from the cache
    saved = SentenceEmbedder(
        str(tmp_path), fastest.revision.removesuffix("-int8") if has_revision else None, 32
    )
    np.testing.assert_allclose(saved(as_sparse([[1]] * 5), texts), expected, atol=1e-5)


def test_a_saved_model_refuses_other_weights(tmp_path, monkeypatch):
    (folder := tmp_path / "encoder").mkdir()
    (weights := folder / "weights").write_text("1")

    class Encoder(HashedWords):
        def state_dict(self):
            return {"weights": torch.tensor(float(weights.read_text()))}

    monkeypatch.setattr(sentences, "_encoder", lambda *_: Encoder())
    model = SeededTopicModel(SEEDS, config="pretrained", bindings=[f"sentence_model = {str(folder)!r}"])
    model.fit(planted()[0]).save(tmp_path / "model")
    assert SeededTopicModel.load(tmp_path / "model").predict(["invoice"]).tolist() == ["billing"]
    weights.write_text("2")
    os.utime(weights, ns=(0, 0))
    with pytest.raises(SeedTopicError, match="other weights than in the fit"):
        SeededTopicModel.load(tmp_path / "model").predict(["invoice"])


def test_another_language_gets_the_multilingual_encoder():
    model = SeededTopicModel(SEEDS, config="pretrained", language="de").fit(planted()[0])
    assert model._fitted.model.encoder.embedder.model == MULTILINGUAL_MODEL


@pytest.mark.parametrize("config", ["pretrained", "pretrained-words"])
def test_a_topics_name_and_description_guide_the_encoder(config):
    texts, labels = planted()
    # No document has a word of the sentences, so only the names can tell.
    seeds = {
        "invoice_tax": ["one that nobody wrote"],
        "parcel_van": ["another that nobody typed"],
        "login": ["reset"],
    }
    topics = SeededTopicModel(seeds, config=config, unseeded=0).fit_predict(texts)
    assert (topics == [dict(zip(SEEDS, seeds, strict=True))[label] for label in labels]).mean() > 0.95


def test_a_model_of_encoded_words_needs_no_encoder_afterwards(tmp_path, monkeypatch):
    SeededTopicModel(SEEDS, config="pretrained-words").fit(planted()[0]).save(tmp_path)
    monkeypatch.setattr(sentences, "_loaded", None)
    assert SeededTopicModel.load(tmp_path).predict(["tax fee"]).tolist() == ["billing"]


def test_word_vectors_place_documents_that_share_no_word_with_any_seeded_one():
    texts = ["invoice refund", "parcel courier", "tax fee", "van depot"] * 10
    model = SeededTopicModel({"a": ["invoice"], "b": ["parcel"]}, config="word-vectors", unseeded=0)
    assert model.fit_predict(texts, word_vectors=VECTORS).tolist() == ["a", "b"] * 20
    with pytest.raises(SeedTopicError, match="--word-vectors"):
        model.fit(texts)


@pytest.mark.parametrize("config", ["word-vectors", "pretrained"])
@pytest.mark.parametrize("binding", ["RefinedTargets.sharpness = 0.1", "RidgeScorer.seeds = 9.0"])
def test_bindings_reach_the_stages_behind_a_second_view(config, binding):
    model, inputs = estimator_for(config, bindings=["Trainer.steps = 1"], unseeded=0)
    usual = model.fit(planted()[0], **inputs).history_
    assert model.set_params(bindings=[*model.bindings, binding]).fit(planted()[0], **inputs).history_ != usual


@pytest.mark.parametrize(("source", "works"), [("SentenceTargets", True), ("SeedDocumentTargets", False)])
def test_a_source_stands_alone_if_it_offers_a_scorer(source, works, tmp_path):
    texts, labels = planted()
    model = SeededTopicModel(SEEDS, config="seed-em", bindings=[f"SupervisionOnly.supervision = @{source}()"])
    if works:
        model.fit(texts).save(tmp_path)
        assert SeededTopicModel.load(tmp_path).predict(texts).tolist() == labels
    else:
        with pytest.raises(SeedTopicError, match="offers a scorer"):
            model.fit(texts)
