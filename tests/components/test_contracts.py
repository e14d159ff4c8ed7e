"""Registering a class is what gets it tested."""

import pytest
import torch

from seedtopic.components.decoders.plain import PlainDecoder
from seedtopic.components.trainer import Trainer
from seedtopic.core.kinds import Regularizer
from seedtopic.registry import entries, register
from seedtopic.testing import check_component

SHORTER = {"trainer": Trainer(steps=10), "sweeps": 10, "plain_epochs": 1}


@pytest.mark.parametrize("entry", entries(), ids=lambda entry: entry.name)
def test_component(entry):
    check_component(entry.name, **{p.name: SHORTER[p.name] for p in entry.parameters if p.name in SHORTER})
    assert [other.summary for other in entries()].count(entry.summary) == 1


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lambda self, step: step.log_theta.detach().mean(), "no gradient reaches the model"),
        (lambda self, step: step.log_theta.sum(1), r"'loss' must be one number.*not \(4,\)"),
        (lambda self, step: step.log_theta.mean(), "its parameter 'scale' has no effect on the loss"),
        (lambda self, step: step.model.decoder.temperature, "raised AttributeError.*name them in `partners`"),
    ],
)
def test_a_broken_component_is_told_what_is_wrong(own_registry, loss, message):
    @register("regularizer", "Broken")
    class Broken(Regularizer):
        """Has one fault."""

        def prepare(self, problem):
            self.scale = torch.nn.Parameter(torch.ones(()))

        def forward(self, step):
            return {"loss": loss(self, step)}

    with pytest.raises(AssertionError, match=f"Broken breaks the contract.*{message}"):
        check_component("Broken", weight=1.0)


def test_a_regularizer_and_its_own_decoder_are_tried_together(own_registry):
    @register("decoder", "Warm")
    class Warm(PlainDecoder):
        """Offers more than the usual decoder."""

        def warmth(self):
            return self().square().mean()

    @register("regularizer", "Cooling")
    class Cooling(Regularizer):
        """Needs that."""

        def __init__(self, weight: float = 1.0) -> None:
            super().__init__(weight)

        def forward(self, step):
            return {"warmth": step.model.decoder.warmth()}

    check_component("Cooling", partners={"decoder": "Warm"})
    check_component("Warm", partners={"regularizers": [Cooling()]})
    for name, partners in (
        ("Cooling", {"decoder": "ProductDecoder"}),
        ("PlainDecoder", {"regularizers": ["Cooling"]}),
    ):
        with pytest.raises(AssertionError, match="no attribute 'warmth'"):
            check_component(name, partners=partners)
