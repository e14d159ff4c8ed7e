"""Registering a class is what gets it tested."""

import pytest

from seedtopic.components.trainer import Trainer
from seedtopic.core.kinds import Regularizer
from seedtopic.registry import catalogue, entries, register
from seedtopic.testing import check_component

SHORTER = {"trainer": Trainer(steps=10), "sweeps": 10, "plain_epochs": 1}


@pytest.mark.parametrize("entry", entries(), ids=lambda entry: entry.name)
def test_component(entry):
    check_component(entry.name, **{p.name: SHORTER[p.name] for p in entry.parameters if p.name in SHORTER})
    assert [other.summary for other in entries()].count(entry.summary) == 1


def test_a_broken_component_is_caught(monkeypatch):
    monkeypatch.setattr(catalogue, "_entries", dict(catalogue._entries))

    @register("regularizer", "Detached")
    class Detached(Regularizer):
        """Cuts its loss off from the model."""

        def forward(self, step):
            return {"loss": step.log_theta.detach().mean()}

    with pytest.raises(AssertionError, match="no gradient reaches the model"):
        check_component("Detached", weight=1.0)
