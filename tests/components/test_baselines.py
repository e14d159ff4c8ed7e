"""The baselines that are not samplers."""

import numpy as np
import pytest
import torch
from sklearn.feature_extraction.text import CountVectorizer
from torch.distributions import Normal, kl_divergence
from torch.testing import assert_close

from seedtopic import SeededTopicModel
from seedtopic.components.decoders.embedded import EmbeddedDecoder
from seedtopic.components.decoders.product import ProductDecoder
from seedtopic.components.encoders.deep_counts import DeepCounts
from seedtopic.components.models.cate import representatives
from seedtopic.components.models.corex import _linear, _marginals
from seedtopic.components.models.neural import NeuralModel
from seedtopic.testing import sample_problem
from support import QUICK, SEEDS, THEMES, as_sparse, planted

TEXTS, _ = planted()


@pytest.mark.parametrize(
    "decoder", [ProductDecoder(dropout=0.0), EmbeddedDecoder(size=4)], ids=["prodlda", "etm"]
)
def test_the_losses_are_the_dense_formulas(decoder):
    problem, model = sample_problem(), NeuralModel(DeepCounts(dropout=0.0), decoder)
    model.allocate(problem.shape)
    model.prepare(problem)
    counts = problem.corpus.counts
    torch.manual_seed(1)
    terms = model.objective(torch.arange(60), counts, 1.0)

    torch.manual_seed(1)
    mean, log_variance, _ = model.encode(counts)
    theta = (mean + (log_variance / 2).exp() * torch.randn_like(mean)).softmax(1)
    if isinstance(decoder, ProductDecoder):
        logits = theta @ decoder.weights.T
        chances = ((logits - logits.mean(0)) / (logits.var(0, unbiased=False) + 1e-5).sqrt()).softmax(1)
    else:
        chances = theta @ (decoder.vectors @ decoder.topics).softmax(0).T
    divergence = kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(0, (2 / 3) ** 0.5))
    assert_close(terms["reconstruction"].value, -(counts.dense() * chances.log()).sum(1).mean())
    assert_close(terms["divergence"].value, divergence.sum(1).mean())


def test_prodlda_survives_a_last_batch_of_one():
    model = SeededTopicModel(
        config="prodlda", unseeded=3, bindings=["Trainer.most_steps = 4", "Trainer.fewest_steps = 4"]
    )
    assert np.isfinite(model.fit_transform(TEXTS[:201])).all()


def test_corex_formulas():
    presence, on = (
        as_sparse([[1], [1], [1], [0], [1], [0], [0], [0]]),
        torch.tensor([[1.0]] * 4 + [[0.0]] * 4),
    )
    half = torch.tensor([[0.5]], dtype=torch.float64)
    rate, if_on, if_off, information = _marginals(presence, on, torch.tensor([[4.0]]), half)
    # The entropy of a 3-to-1 coin is 0.811278 bits.
    assert [float(v) for v in (rate, if_on, if_off, information)] == pytest.approx(
        [0.5, 0.75, 0.25, 1 - 0.811278 - 1 / 16], abs=1e-6
    )
    weight, bias = _linear(torch.tensor([[2.0]]), if_on, rate, half)
    assert [float(bias.exp()), float((weight + bias).exp())] == pytest.approx([0.5 * 0.5**2, 0.5 * 1.5**2])


def test_corex_sees_only_whether_a_word_is_there():
    model = SeededTopicModel(SEEDS, config="corex")
    np.testing.assert_array_equal(
        model.fit_transform(TEXTS), model.fit_transform([f"{t} {t}" for t in TEXTS])
    )
    assert model.evaluate(TEXTS)["perplexity"] is None


def test_cate_takes_the_nearest_other_words_as_representatives():
    vectors = np.array([[1, 0], [0, 1], [5, 1], [1, 2], [2, 1]], np.float32)
    is_seed = np.eye(5, 2, dtype=bool)
    assert representatives(vectors, vectors[:2], is_seed, 1).T.tolist() == [[1, 0, 1, 0, 0], [0, 1, 0, 1, 0]]


def test_cate_also_learns_from_counts_without_order():
    vectorizer = CountVectorizer()
    model = SeededTopicModel(SEEDS, config="cate", bindings=QUICK["cate"])
    model.fit(vectorizer.fit_transform(TEXTS), vocabulary=vectorizer.vocabulary_)
    assert all(set(words) <= set(THEMES[name].split()) for name, words in model.top_words(5).items())
