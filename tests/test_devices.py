import numpy as np
import pytest
import torch
from sklearn.base import clone

from seedtopic import SeededTopicModel
from seedtopic.experiments.recipes import shipped_configs
from support import QUICK, SEEDS, THEMES, planted

TEXTS, _ = planted(240, tuple(THEMES))
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
each_config = pytest.mark.parametrize("config", shipped_configs())


def estimator(config, device):
    return SeededTopicModel(
        SEEDS, config=config, unseeded="auto", bindings=QUICK.get(config, ()), device=device
    )


@each_config
def test_no_tensor_is_made_on_the_default_device(config, tmp_path):
    """With `meta` as the default, a tensor that ignores the chosen device has no values and fails."""
    expected = estimator(config, "cpu").fit_transform(TEXTS)
    with torch.device("meta"):
        estimator(config, "cpu").fit(TEXTS).save(tmp_path)
        loaded = SeededTopicModel.load(tmp_path, device="cpu")
        np.testing.assert_array_equal(loaded.transform(TEXTS), expected)
        assert loaded.evaluate(TEXTS)["perplexity"] > 1


@needs_cuda
@each_config
def test_cuda_repeats_and_its_model_opens_on_the_cpu(config, tmp_path):
    model = estimator(config, "cuda").fit(TEXTS)
    np.testing.assert_allclose(clone(model).fit_transform(TEXTS), model.transform(TEXTS), atol=1e-4)
    model.save(tmp_path)
    on_cpu = SeededTopicModel.load(tmp_path, device="cpu")
    np.testing.assert_allclose(on_cpu.transform(TEXTS), model.transform(TEXTS), atol=1e-4)


@needs_cuda
def test_cuda_finds_the_planted_topics():
    texts, labels = planted()
    assert SeededTopicModel(SEEDS, unseeded=0, device="cuda").fit_predict(texts).tolist() == labels
