"""The training loop. It knows loss terms by name and weight, and nothing of what they mean."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from seedtopic.core.corpus import Corpus
from seedtopic.core.kinds import Optimizer, Schedule
from seedtopic.core.kinds.base import History
from seedtopic.core.progress import steps_with_progress
from seedtopic.core.sparse import SparseMatrix
from seedtopic.errors import SeedTopicError, quoted
from seedtopic.registry import lookup, register

# Reading a loss makes the host wait for the device, so losses are read in runs of this many steps.
_STEPS_BETWEEN_READINGS = 50


class Term(NamedTuple):
    value: Tensor
    weight: float


Objective = Callable[[Tensor, SparseMatrix, float], dict[str, Term]]
"""From a batch's rows, its counts and the share of training done, to the loss terms."""


@register("settings", "Trainer")
class Trainer:
    """Gradient steps over shuffled batches, by default with Adam at a constant rate.

    It takes `steps` steps or, if `epochs` is set, that many passes within `fewest_steps` and `most_steps`.
    `learning_rates` gives other rates to parts of the model, such as `{'decoder': 0.02}`. `schedule`
    scales all rates.
    """

    def __init__(
        self,
        steps: PositiveInt = 2000,
        epochs: PositiveFloat | None = None,
        fewest_steps: PositiveInt = 1,
        most_steps: PositiveInt | None = None,
        batch_size: PositiveInt = 64,
        learning_rate: PositiveFloat = 0.001,
        learning_rates: dict[str, PositiveFloat] | None = None,
        optimizer: Optimizer | None = None,
        schedule: Schedule | None = None,
    ) -> None:
        self.steps = steps
        self.epochs = epochs
        self.fewest_steps = fewest_steps
        self.most_steps = most_steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.learning_rates = learning_rates or {}
        self.optimizer = optimizer or lookup("Adam").cls()
        self.schedule = schedule

    def count_steps(self, documents: int) -> int:
        if self.epochs is None:
            return self.steps
        steps = math.ceil(self.epochs * math.ceil(documents / self.batch_size))
        return max(self.fewest_steps, min(steps, self.most_steps or steps))

    def train(self, model: nn.Module, objective: Objective, corpus: Corpus) -> History:
        steps = self.count_steps(len(corpus))
        # Sparse gradients are added into these, so that no step allocates a table of all words.
        gradients = {parameter: torch.zeros_like(parameter) for parameter in model.parameters()}
        for parameter, gradient in gradients.items():
            parameter.grad = gradient
        updates = {
            rate: self.optimizer([parameter.data for parameter in group], [gradients[p] for p in group])
            for rate, group in self._by_rate(model).items()
        }
        log = _LossLog(steps)
        model.train()
        for step, (rows, counts) in zip(
            steps_with_progress("Training: step", steps), self.batches(corpus), strict=False
        ):
            terms = objective(rows, counts, (step + 1) / steps)
            torch.stack([term.value * term.weight for term in terms.values()]).sum().backward()
            for rate, update in updates.items():
                update(rate * self.schedule(step / steps) if self.schedule else rate)
            for gradient in gradients.values():
                gradient.zero_()
            log.add(terms)
        model.eval()
        model.zero_grad()
        if broken := [name for name, values in model.named_parameters() if not values.isfinite().all()]:
            raise SeedTopicError(
                f"The last training step made {quoted(broken)} non-finite. Lower Trainer.learning_rate."
            )
        return log.history

    def batches(self, corpus: Corpus) -> Iterator[tuple[Tensor, SparseMatrix]]:
        """Rows and their counts, without end. The host knows each batch's size without asking the device."""
        sizes = corpus.counts.pattern.offsets.diff().cpu()
        while True:
            order = torch.randperm(len(corpus), device="cpu")
            batches = order.to(corpus.device).split(self.batch_size)
            for rows, row_sizes in zip(batches, sizes[order].split(self.batch_size), strict=True):
                yield rows, corpus.counts.take(rows, int(row_sizes.sum()))

    def _by_rate(self, model: nn.Module) -> dict[float, list[nn.Parameter]]:
        parts: dict[str, list[nn.Parameter]] = {}
        for name, parameter in model.named_parameters():
            parts.setdefault(name.partition(".")[0], []).append(parameter)
        if unknown := [part for part in self.learning_rates if part not in parts]:
            raise SeedTopicError(
                f"Trainer.learning_rates names {quoted(unknown)}; the parts are {quoted(parts)}."
            )
        by_rate: dict[float, list[nn.Parameter]] = {}
        for part, parameters in parts.items():
            by_rate.setdefault(self.learning_rates.get(part, self.learning_rate), []).extend(parameters)
        return by_rate


class _LossLog:
    def __init__(self, steps: int) -> None:
        self.history: History = {}
        self._steps = steps
        self._done = 0
        self._unread: list[Tensor] = []

    def add(self, terms: dict[str, Term]) -> None:
        self._unread.append(torch.stack([term.value.detach() for term in terms.values()]))
        if len(self._unread) < min(_STEPS_BETWEEN_READINGS, self._steps - self._done):
            return
        for values in torch.stack(self._unread).tolist():
            self._record(dict(zip(terms, values, strict=True)))
        self._unread.clear()

    def _record(self, losses: dict[str, float]) -> None:
        self._done += 1
        if broken := [name for name, value in losses.items() if not math.isfinite(value)]:
            raise SeedTopicError(
                f"Training stopped at step {self._done}: the loss term {quoted(broken)} is not finite. "
                "Lower Trainer.learning_rate or that term's weight."
            )
        for name, value in losses.items():
            self.history.setdefault(name, []).append(value)
