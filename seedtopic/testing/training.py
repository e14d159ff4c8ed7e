"""Contracts for the kinds that serve only while a network trains."""

import torch
from torch.testing import assert_close

from seedtopic.components.loop.trainee import Trainee
from seedtopic.components.models.neural import NeuralModel
from seedtopic.core import kinds
from seedtopic.core.problem import Problem
from seedtopic.testing.checks import Contracts, assert_distributions, assert_shape, trained_parameters
from seedtopic.testing.samples import ROWS, batch_of


def check_loss(source: kinds.LossSource, model: NeuralModel, problem: Problem) -> None:
    """What every loss source must do, in a model that holds it."""
    model.allocate(problem.shape)
    model.prepare(problem)
    losses = source(model.step(torch.tensor(ROWS), batch_of(problem)))
    assert isinstance(losses, dict), "it must return a dict of named losses"
    assert losses, "it returns no loss"
    for name, loss in losses.items():
        assert isinstance(loss, torch.Tensor), f"the loss {name!r} is not a tensor"
        assert_shape(f"the loss {name!r}", loss, (), "one number, the mean over the batch")
        assert loss.isfinite(), f"the loss {name!r} is not finite"
    Trainee(model, {"source": source}).require_reach(losses)
    total = torch.stack(list(losses.values())).sum()
    assert total.requires_grad, "no gradient reaches the model"
    total.backward()
    gradients = [parameter.grad.to_dense() for parameter in model.parameters() if parameter.grad is not None]
    assert all(gradient.isfinite().all() for gradient in gradients), "a gradient is not finite"
    assert any(gradient.any() for gradient in gradients), "no gradient reaches the model"
    of_the_model = set(map(id, model.parameters()))
    for name, parameter in trained_parameters(source).items():
        assert id(parameter) in of_the_model or parameter.grad is not None, (
            f"{name} has no effect on the loss"
        )


def _regularizer(source: kinds.Regularizer, problem: Problem) -> None:
    """`check_loss` has covered it all."""


def _supervision(source: kinds.Supervision, problem: Problem) -> None:
    targets = source.targets
    for what, table, rows, meaning in (
        ("the document targets", targets.documents, len(problem.corpus), "D x K"),
        ("the word targets", targets.words, problem.shape.words, "V x K"),
    ):
        if table is not None:
            assert_shape(what, table, (rows, 3), meaning)
            assert_distributions(table[table.any(1)], 1, what)
    if targets.scorer:
        answers = targets.scorer(
            problem.corpus.counts, **targets.scorer.used_among(texts=problem.corpus.texts)
        ).softmax(1)
        assert_close(answers, targets.documents, msg="its scorer and its document targets disagree")


def _augmentation(augmentation: kinds.Augmentation, problem: Problem) -> None:
    counts, copies = problem.corpus.counts, []
    augmentation.prepare(problem)
    original = counts.dense()
    for _ in range(2):
        torch.manual_seed(1)
        copies.append(augmentation(counts))
    assert copies[0].shape == counts.shape, "its copy has another shape than its input"
    assert (copies[0].values >= 1).all(), "it leaves zeros among the non-zeros"
    assert len(copies[0].values) == copies[0].dense().count_nonzero(), "a cell is there twice"
    assert torch.equal(copies[0].dense(), copies[1].dense()), "it does not follow torch's random state"
    assert not torch.equal(copies[0].dense(), original), "it changes nothing"
    assert torch.equal(counts.dense(), original), "it changes its input"


def _optimizer(optimizer: kinds.Optimizer, problem: Problem) -> None:
    fast, slow = torch.ones(2), torch.ones(2)
    for parameter, rate in ((fast, 0.01), (slow, 0.001)):
        optimizer([parameter], [torch.ones(2)])(rate)
    assert fast[0] < slow[0] < 1, "it does not descend at the given rate"


def _schedule(schedule: kinds.Schedule, problem: Problem) -> None:
    factors = [schedule(progress / 10) for progress in range(11)]
    assert all(0 <= factor < float("inf") for factor in factors), "a factor is negative or not finite"
    assert any(factors), "every factor is 0"


CONTRACTS: Contracts = {
    "supervision": (kinds.Supervision, _supervision),
    "regularizer": (kinds.Regularizer, _regularizer),
    "augmentation": (kinds.Augmentation, _augmentation),
    "optimizer": (kinds.Optimizer, _optimizer),
    "schedule": (kinds.Schedule, _schedule),
}
