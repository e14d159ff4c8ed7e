"""Score the model as it trains, and stop once it no longer improves."""

import logging
import math

import torch
from torch import Tensor

from seedtopic.components.loop.trainee import Trainee
from seedtopic.core.monitor import Monitor
from seedtopic.errors import SeedTopicError

logger = logging.getLogger(__name__)


class Validation:
    def __init__(self, trainee: Trainee, monitor: Monitor, score: str, patience: int | None) -> None:
        if monitor.validate is None:
            raise SeedTopicError(
                "Validation needs documents that the fit does not learn from. Mark rows as 'dev' in the "
                "--split-column, set dev_share in a grid, or pass dev= to fit."
            )
        self._trainee = trainee
        self._validate = monitor.validate
        self._score = score.removeprefix("dev_")
        self._patience = patience
        self.points = monitor.validation.setdefault(f"validation/{self._score}", [])
        self.best_step = 0
        self.best_state: dict[str, Tensor] = {}

    def run(self, step: int, device: torch.device) -> None:
        """It leaves the random state alone, so a run takes the same steps with validation and without."""
        self._trainee.set_training(False)
        with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.no_grad():
            value, higher_is_better = self._validate(self._score)
        self._trainee.set_training(True)
        sign = 1 if higher_is_better else -1
        if sign * value > max((sign * earlier for _, earlier in self.points), default=-math.inf):
            self.best_step = step
            if self._patience:
                self.best_state = {name: t.clone() for name, t in self._trainee.model.state_dict().items()}
        self.points.append((step, value))

    @property
    def says_stop(self) -> bool:
        since_best = sum(step > self.best_step for step, _ in self.points)
        return self._patience is not None and since_best >= self._patience

    def keep_best(self) -> None:
        if self.best_state:
            logger.info("Keeping step %d, which had the best %s", self.best_step, self._score)
            self._trainee.model.load_state_dict(self.best_state)
