"""Contracts for the kinds that serve only while a network trains."""

import torch
from torch.testing import assert_close

from seedtopic.components.models.neural import NeuralModel
from seedtopic.core import kinds
from seedtopic.core.problem import Problem
from seedtopic.registry import lookup
from seedtopic.testing.checks import Contracts, assert_distributions
from seedtopic.testing.samples import ROWS, batch_of


def _loss_source(source: kinds.LossSource, problem: Problem) -> None:
    parts = ("MeanEmbeddings", "AdditiveSeedDecoder", "FeedForwardWords", "ContextPosterior")
    model = NeuralModel(*(lookup(name).cls() for name in parts))
    model.allocate(problem.shape)
    model.prepare(problem)
    source.prepare(problem)
    source.attach(model)
    losses = source(model.step(torch.tensor(ROWS), batch_of(problem)))
    assert losses, "it returns no loss"
    assert all(loss.shape == () and loss.isfinite() for loss in losses.values()), (
        "a loss is not one finite number"
    )
    total = torch.stack(list(losses.values())).sum()
    assert total.requires_grad, "no gradient reaches the model"
    total.backward()
    gradients = [parameter.grad.to_dense() for parameter in model.parameters() if parameter.grad is not None]
    assert all(gradient.isfinite().all() for gradient in gradients), "a gradient is not finite"
    assert any(gradient.any() for gradient in gradients), "no gradient reaches the model"
    assert not list(source.parameters()), "a loss source's parameters would not be trained"


def _supervision(source: kinds.Supervision, problem: Problem) -> None:
    _loss_source(source, problem)
    targets = source.targets
    for table, rows in ((targets.documents, len(problem.corpus)), (targets.words, problem.shape.words)):
        if table is not None:
            assert table.shape == (rows, 3)
            assert_distributions(table[table.any(1)], 1)
    if targets.scorer:
        assert_close(targets.scorer(problem.corpus.counts).softmax(1), targets.documents)


def _augmentation(augmentation: kinds.Augmentation, problem: Problem) -> None:
    counts, copies = problem.corpus.counts, []
    augmentation.prepare(problem)
    original = counts.dense()
    for _ in range(2):
        torch.manual_seed(1)
        copies.append(augmentation(counts))
    assert copies[0].shape == counts.shape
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
    assert all(0 <= factor < float("inf") for factor in factors)
    assert any(factors)


CONTRACTS: Contracts = {
    "supervision": (kinds.Supervision, _supervision),
    "regularizer": (kinds.Regularizer, _loss_source),
    "augmentation": (kinds.Augmentation, _augmentation),
    "optimizer": (kinds.Optimizer, _optimizer),
    "schedule": (kinds.Schedule, _schedule),
}
