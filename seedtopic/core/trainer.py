"""The training loop. It knows loss terms by name and weight, and nothing of what they mean."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from seedtopic.core.corpus import Corpus
from seedtopic.core.kinds.base import History
from seedtopic.core.sparse import SparseMatrix
from seedtopic.errors import SeedTopicError, quoted
from seedtopic.registry import register

logger = logging.getLogger(__name__)
_SECONDS_BETWEEN_REPORTS = 2
_ADVICE = "Lower Trainer.learning_rate or that term's weight."


class Term(NamedTuple):
    value: Tensor
    weight: float


Objective = Callable[[Tensor, SparseMatrix, float], dict[str, Term]]
"""From a batch's rows, its counts and the share of training done, to the loss terms."""


@register("settings", "Trainer")
class Trainer:
    """Adam over shuffled batches.

    It takes `steps` steps or, if `epochs` is set, that many passes instead. `learning_rates` gives
    other rates to parts of the model, such as `{'decoder': 0.02}`. With `decay`, all rates fall
    linearly to 0.
    """

    def __init__(
        self,
        steps: PositiveInt = 2000,
        epochs: PositiveFloat | None = None,
        batch_size: PositiveInt = 64,
        learning_rate: PositiveFloat = 0.001,
        learning_rates: dict[str, PositiveFloat] | None = None,
        decay: bool = False,
    ) -> None:
        self.steps = steps
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.learning_rates = learning_rates or {}
        self.decay = decay

    def count_steps(self, documents: int) -> int:
        return math.ceil(self.epochs * math.ceil(documents / self.batch_size)) if self.epochs else self.steps

    def train(self, model: nn.Module, objective: Objective, corpus: Corpus) -> History:
        steps = self.count_steps(len(corpus))
        optimizer = torch.optim.Adam(self._parameter_groups(model), fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda done: 1 - self.decay * done / steps)
        history: History = {}
        next_report = 0.0
        # Sparse gradients are added into these, so that no step allocates a table of all words.
        for parameter in model.parameters():
            parameter.grad = torch.zeros_like(parameter)
        model.train()
        for step, rows in zip(range(1, steps + 1), self._batches(corpus), strict=False):
            terms = objective(rows, corpus.counts.take(rows), step / steps)
            weighted = torch.stack([term.value * term.weight for term in terms.values()])
            _require_finite(weighted, list(terms), step)
            optimizer.zero_grad(set_to_none=False)
            weighted.sum().backward()
            optimizer.step()
            schedule.step()
            for name, term in terms.items():
                history.setdefault(name, []).append(term.value.item())
            if step == steps or time.monotonic() >= next_report:
                next_report = time.monotonic() + _SECONDS_BETWEEN_REPORTS
                logger.info("Training: step %d of %d, loss %.1f", step, steps, weighted.detach().sum())
        model.eval()
        model.zero_grad()
        if broken := [name for name, values in model.named_parameters() if not values.isfinite().all()]:
            raise SeedTopicError(
                f"The last training step made {quoted(broken)} non-finite. Lower Trainer.learning_rate."
            )
        return history

    def _batches(self, corpus: Corpus) -> Iterator[Tensor]:
        while True:
            yield from torch.randperm(len(corpus), device=corpus.device).split(self.batch_size)

    def _parameter_groups(self, model: nn.Module) -> list[dict[str, object]]:
        parts: dict[str, list[nn.Parameter]] = {}
        for name, parameter in model.named_parameters():
            parts.setdefault(name.partition(".")[0], []).append(parameter)
        if unknown := [part for part in self.learning_rates if part not in parts]:
            raise SeedTopicError(
                f"Trainer.learning_rates names {quoted(unknown)}; the parts are {quoted(parts)}."
            )
        return [
            {"params": parameters, "lr": self.learning_rates.get(part, self.learning_rate)}
            for part, parameters in parts.items()
        ]


def _require_finite(losses: Tensor, names: list[str], step: int) -> None:
    if broken := [name for name, finite in zip(names, losses.isfinite().tolist(), strict=True) if not finite]:
        raise SeedTopicError(
            f"Training stopped at step {step}: the loss term {quoted(broken)} is not finite. {_ADVICE}"
        )
