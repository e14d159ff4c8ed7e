import pytest
import torch
from torch.testing import assert_close

from seedtopic.components import products
from seedtopic.components.layers import Dropout, Linear


@pytest.mark.parametrize("rows", [0, 1, 64, 256, 531])
def test_a_linear_layer_trains_by_the_plain_formula_at_any_batch_size(rows, monkeypatch):
    monkeypatch.setattr(products, "_HAS_BFLOAT16", False)
    torch.manual_seed(0)
    layer, inputs = Linear(300, 256), torch.randn(rows, 300, requires_grad=True)
    wanted, pull = (inputs, layer.weight, layer.bias), torch.randn(rows, 256)
    ours, plain = layer(inputs), (inputs.double() @ layer.weight.double().T + layer.bias).float()
    assert_close(ours, plain)
    assert_close(*(torch.autograd.grad(y, wanted, pull) for y in (ours, plain)), atol=1e-3, rtol=1e-4)


def test_a_large_product_is_within_the_rounding_of_bfloat16():
    layer, inputs = Linear(300, 256), torch.randn(531, 300, requires_grad=True)
    wanted, pull = (inputs, layer.weight, layer.bias), torch.randn(531, 256)
    outputs = layer(inputs), inputs @ layer.weight.T + layer.bias
    for ours, plain in zip(*([y, *torch.autograd.grad(y, wanted, pull)] for y in outputs), strict=True):
        assert ours.dtype == torch.float32
        assert (ours - plain).norm() < plain.norm() / 2**7


def test_a_linear_layers_output_can_be_changed_in_place():
    layer = Linear(300, 256)
    layer(torch.ones(256, 300)).relu_().sum().backward()
    assert set(layer.bias.grad.tolist()) == {0, 256}


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    ones = torch.ones(100_000)
    dropped = Dropout(0.2)(ones)
    assert dropped.unique().tolist() == [0, 1.25]
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert torch.equal(Dropout(0.2).eval()(ones), ones)
