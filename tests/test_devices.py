import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from sklearn.base import clone
from torch.testing import assert_close

from seedtopic import SeededTopicModel
from seedtopic.core import sparse
from seedtopic.core.runtime import device_for, grid_device
from seedtopic.core.sparse import Pattern, SparseMatrix
from seedtopic.experiments.recipes import load_config, shipped_configs
from seedtopic.testing import sample_problem
from support import SEEDS, THEMES, as_sparse, estimator_for, planted

TEXTS, _ = planted(240, tuple(THEMES))
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
each_config = pytest.mark.parametrize("config", shipped_configs())


def fitted(config, device):
    model, inputs = estimator_for(config, device=device)
    return (model.set_params(unseeded="auto") if model.seeds else model).fit(TEXTS, **inputs)


def one_step(config, device):
    """The loss terms and gradients of one step on a device, from the same weights on every call."""
    torch.manual_seed(0)
    problem, model = sample_problem(), load_config(config).build()[0].model
    model.allocate(problem.shape)
    model.prepare(problem)
    model.to(device).eval()
    for source in model.supervision:
        tables = {name: getattr(source.targets, name) for name in ("documents", "words")}
        source.targets = type(source.targets)(**{k: v.to(device) for k, v in tables.items() if v is not None})
    counts, rows = problem.corpus.counts, torch.arange(20, device=device)
    pattern = Pattern(counts.pattern.offsets.to(device), counts.pattern.columns.to(device), counts.shape[1])
    batch = SparseMatrix(pattern, counts.values.to(device)).take(rows, int(counts.pattern.offsets[20]))
    losses = torch.stack([term.value for term in model.objective(rows, batch, 1.0).values()])
    losses.sum().backward()
    return losses, [parameter.grad for parameter in model.parameters()]


@each_config
def test_no_tensor_is_made_on_the_default_device(config, tmp_path):
    """With `meta` as the default, a tensor that ignores the chosen device has no values and fails."""
    with torch.device("meta"):
        fitted(config, "cpu").save(tmp_path)
        loaded = SeededTopicModel.load(tmp_path, device="cpu")
        assert loaded.transform(TEXTS).sum() == pytest.approx(len(TEXTS))
        assert loaded.evaluate(TEXTS)["kl_b"] > 0


@pytest.mark.parametrize("config", ["default", "paper-no-consistency", "prodlda"])
def test_a_step_never_waits_for_the_device(config):
    """A tensor on `meta` has no values, so anything that reads one, or takes its shape from one, fails."""
    losses, gradients = one_step(config, "meta")
    assert losses.is_meta
    assert sum(gradient is not None for gradient in gradients) > 5


def test_the_path_for_gpus_gives_the_same_losses_and_gradients(monkeypatch):
    expected = one_step("default", "cpu")
    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
    assert_close(one_step("default", "cpu"), expected, atol=1e-4, rtol=1e-4)


@given(
    arrays(np.float64, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.sampled_from([0, 1, 3]))
)
def test_the_kernels_for_gpus_equal_the_dense_products_when_they_work_in_pieces(cells):
    matrix, dense = as_sparse(cells, np.float64), torch.tensor(cells)
    left, right = (torch.randn(size, 3, dtype=torch.float64) for size in cells.shape)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.Tensor, "is_cpu", False, raising=False)
        patch.setattr(sparse, "_PIECE", 2)
        patch.setattr(sparse, "_MOST_CELLS", 12)
        assert_close(matrix.T @ left, dense.T @ left)
        assert_close(matrix.sampled_product(left, right), (left @ right.T)[dense != 0])
        assert matrix.pattern.column_sizes.tolist() == (cells != 0).sum(0).tolist()


@pytest.mark.parametrize(
    ("config", "documents", "device"),
    [
        ("default", 10**7, "cpu"),
        ("keyatm", 10**7, "cpu"),
        ("paper", 10**7, "cpu"),
        ("prodlda", 1000, "cpu"),
        ("prodlda", 10_000, "cuda"),
        ("pretrained", 1000, "cpu"),
        ("pretrained", 50_000, "cuda"),
    ],
)
def test_a_gpu_is_the_default_only_for_large_work(config, documents, device, monkeypatch):
    model = load_config(config).build()[0].model
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert device_for(model, documents).type == "cpu"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert device_for(model, documents).type == device


def test_small_work_never_starts_the_gpu(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    model = SeededTopicModel(SEEDS, unseeded=0).fit(TEXTS)
    model.save(tmp_path)
    assert model._fitted.device.type == SeededTopicModel.load(tmp_path)._fitted.device.type == "cpu"


def test_work_is_spread_over_the_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert [str(grid_device(None, position)) for position in range(3)] == ["cuda:0", "cuda:1", "cuda:0"]
    assert [str(grid_device(name, 1)) for name in ("cpu", "cuda:0")] == ["cpu", "cuda:0"]


@needs_cuda
@pytest.mark.parametrize("config", ["default", "paper-no-consistency", "prodlda"])
def test_cuda_gives_the_losses_and_gradients_of_the_cpu(config):
    assert_close(one_step(config, "cuda"), one_step(config, "cpu"), atol=1e-3, rtol=1e-3, check_device=False)


@needs_cuda
def test_cuda_refines_as_the_cpu_does():
    model = SeededTopicModel(SEEDS, config="seed-em", unseeded=0, device="cuda")
    on_cpu = clone(model).set_params(device="cpu")
    np.testing.assert_allclose(model.fit_transform(TEXTS), on_cpu.fit_transform(TEXTS), atol=0.02)


@needs_cuda
@each_config
def test_cuda_repeats_and_its_model_opens_on_the_cpu(config, tmp_path):
    model = fitted(config, "cuda")
    np.testing.assert_allclose(fitted(config, "cuda").transform(TEXTS), model.transform(TEXTS), atol=1e-4)
    model.save(tmp_path)
    on_cpu = SeededTopicModel.load(tmp_path, device="cpu")
    np.testing.assert_allclose(on_cpu.transform(TEXTS), model.transform(TEXTS), atol=1e-4)


@needs_cuda
def test_cuda_finds_the_planted_topics():
    texts, labels = planted()
    assert SeededTopicModel(SEEDS, unseeded=0, device="cuda").fit_predict(texts).tolist() == labels
