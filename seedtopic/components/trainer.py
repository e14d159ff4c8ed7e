"""The training loop. It knows loss terms by name and weight, and nothing of what they mean."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from seedtopic.components.loop.batches import Batches
from seedtopic.components.loop.checkpoints import Checkpointer, RunState
from seedtopic.components.loop.trainee import Trainee
from seedtopic.components.loop.validation import Validation
from seedtopic.core.corpus import Corpus
from seedtopic.core.kinds import Optimizer, Schedule
from seedtopic.core.kinds.base import History
from seedtopic.core.monitor import Monitor, loss_curves, new_points
from seedtopic.core.progress import steps_with_progress
from seedtopic.core.row_gradients import backward_in_place
from seedtopic.core.sparse import SparseMatrix
from seedtopic.errors import SeedTopicError, quoted
from seedtopic.registry import lookup, register

_STEPS = 2000
_WORTH_A_GPU = 400_000
"""Documents seen over all steps: some tens of seconds on one core, where a GPU takes a few to start."""
_VALIDATE_ON, _VALIDATE_EVERY = "perplexity", 50


class Term(NamedTuple):
    value: Tensor
    weight: float


Objective = Callable[[Tensor, SparseMatrix, float], dict[str, Term]]
"""From a batch's rows, its counts and the share of training done, to the loss terms."""


@register("settings", "Trainer")
class Trainer:
    """Gradient steps over shuffled batches, by default with Adam at a constant rate.

    It takes `steps` steps, or `epochs` passes, or else 2,000 steps, within `fewest_steps` and `most_steps`.
    In a config, the later of `steps` and `epochs` counts, and sets aside the limits of an earlier file.
    `learning_rates` gives other rates to parts of the model, such as `{'decoder': 0.02}`, or to
    `'supervision'` or `'regularizers'`. `schedule` scales all rates.

    Any of `validate_on` (a score, by default perplexity), `validate_every` (by default 50 steps) and
    `patience` turns validation on. With `patience`, training stops after that many validations without
    a better score, and keeps the best model. A checkpoint is offered every `checkpoint_seconds`.
    """

    alternatives = ("steps", "epochs")
    limits = ("fewest_steps", "most_steps")

    def __init__(
        self,
        steps: PositiveInt | None = None,
        epochs: PositiveFloat | None = None,
        fewest_steps: PositiveInt = 1,
        most_steps: PositiveInt | None = None,
        batch_size: PositiveInt = 64,
        learning_rate: PositiveFloat = 0.001,
        learning_rates: dict[str, PositiveFloat] | None = None,
        optimizer: Optimizer | None = None,
        schedule: Schedule | None = None,
        validate_on: str | None = None,
        validate_every: PositiveInt | None = None,
        patience: PositiveInt | None = None,
        checkpoint_seconds: NonNegativeFloat = 60.0,
    ) -> None:
        if steps and epochs:
            raise SeedTopicError("Trainer.steps: give steps or epochs, and set the other to None.")
        self.steps = steps
        self.epochs = epochs
        self.fewest_steps = fewest_steps
        self.most_steps = most_steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.learning_rates = learning_rates or {}
        self.optimizer = optimizer or lookup("Adam").cls()
        self.schedule = schedule
        self.validate_on = validate_on or (_VALIDATE_ON if validate_every or patience else None)
        self.validate_every = validate_every or _VALIDATE_EVERY
        self.patience = patience
        self.checkpoint_seconds = checkpoint_seconds

    def count_steps(self, documents: int) -> int:
        if self.epochs is None:
            wanted = self.steps or _STEPS
        else:
            wanted = math.ceil(self.epochs * math.ceil(documents / self.batch_size))
        enough = max(self.fewest_steps, wanted)
        return min(enough, self.most_steps or enough)

    def repays_gpu(self, documents: int) -> bool:
        return self.count_steps(documents) * min(self.batch_size, documents) >= _WORTH_A_GPU

    def train(
        self,
        model: nn.Module,
        objective: Objective,
        corpus: Corpus,
        helpers: Mapping[str, nn.Module] | None = None,
        monitor: Monitor | None = None,
    ) -> History:
        """`helpers` are trained with the model and are no part of it, such as a loss's own layers."""
        trainee, monitor = Trainee(model, helpers or {}), monitor or Monitor()
        # Gradients are added into these, so that no step allocates a table of all words.
        gradients = {parameter: torch.zeros_like(parameter) for parameter in trainee.parameters.values()}
        for parameter, gradient in gradients.items():
            parameter.grad = gradient
        updates = {
            rate: self.optimizer([parameter.data for parameter in group], [gradients[p] for p in group])
            for rate, group in trainee.by_rate(self.learning_rate, self.learning_rates).items()
        }
        validation = (
            Validation(trainee, monitor, self.validate_on, self.patience) if self.validate_on else None
        )
        batches, steps = Batches(corpus, self.batch_size), self.count_steps(len(corpus))
        state = RunState(trainee, list(updates.values()), batches, validation, corpus.device)
        if monitor.checkpoint:
            state.restore(monitor.checkpoint)

        def take_step(step: int) -> None:
            terms = objective(*batches.at(step), (step + 1) / steps)
            if step == 0:
                trainee.require_reach({name: term.value for name, term in terms.items()})
            losses = torch.stack([term.value for term in terms.values()])
            weights = torch.tensor([term.weight for term in terms.values()], dtype=losses.dtype, device="cpu")
            backward_in_place(losses @ weights.to(losses.device, non_blocking=True))
            for rate, update in updates.items():
                update(rate * self.schedule(step / steps) if self.schedule else rate)
            for gradient in gradients.values():
                gradient.zero_()
            state.log.add(list(terms), losses.detach())

        trainee.set_training(True)
        self._loop(take_step, steps, state, monitor)
        trainee.set_training(False)
        if validation:
            validation.keep_best()
        for parameter in gradients:
            parameter.grad = None
        if broken := [name for name, values in trainee.parameters.items() if not values.isfinite().all()]:
            raise SeedTopicError(
                f"The last training step made {quoted(broken)} non-finite. Lower Trainer.learning_rate."
            )
        return state.log.history

    def _loop(self, take_step: Callable[[int], None], steps: int, state: RunState, monitor: Monitor) -> None:
        log, validation, save = state.log, state.validation, monitor.on_checkpoint
        checkpointer = Checkpointer(state, save, self.checkpoint_seconds) if save else None
        reported: dict[str, int] = {}
        steps_reported = 0
        for step in steps_with_progress("Training: step", steps, start=log.steps_read):
            take_step(step)
            done = step + 1
            is_validated = validation and (done % self.validate_every == 0 or done == steps)
            if log.is_due or is_validated or done == steps:
                log.read()
            if validation and is_validated:
                validation.run(done, state.device)
            if validation and validation.says_stop:
                break
            if done == steps:
                continue  # to the report of the last step
            if checkpointer:
                checkpointer.save_if_due()
            if monitor.on_curves and log.steps_read > steps_reported:
                steps_reported = log.steps_read
                monitor.on_curves(new_points(loss_curves(log.history, steps) | monitor.validation, reported))
