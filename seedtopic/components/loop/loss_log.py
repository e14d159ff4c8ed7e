"""Each loss term at each step."""

import math
import time
from itertools import islice

import torch
from torch import Tensor

from seedtopic.core.kinds.base import History
from seedtopic.errors import SeedTopicError, quoted

# Reading a loss makes the host wait for the device, so losses are read in runs.
_STEPS_BETWEEN_READINGS = 50
_SECONDS_BETWEEN_READINGS = 5


class LossLog:
    def __init__(self) -> None:
        self.history: History = {}
        self.steps_read = 0
        self._unread: list[tuple[list[str], Tensor]] = []
        self._last_reading = time.monotonic()

    def add(self, names: list[str], losses: Tensor) -> None:
        self._unread.append((names, losses))

    @property
    def is_due(self) -> bool:
        waited = time.monotonic() - self._last_reading
        return len(self._unread) >= _STEPS_BETWEEN_READINGS or waited >= _SECONDS_BETWEEN_READINGS

    def read(self) -> None:
        """Bring the history up to date. A term that is not finite ends the training."""
        if not self._unread:
            return
        values = iter(torch.cat([losses for _, losses in self._unread]).tolist())
        for names, _ in self._unread:
            self._record(dict(zip(names, islice(values, len(names)), strict=True)))
        self._unread.clear()
        self._last_reading = time.monotonic()

    def _record(self, losses: dict[str, float]) -> None:
        self.steps_read += 1
        if broken := [name for name, value in losses.items() if not math.isfinite(value)]:
            raise SeedTopicError(
                f"Training stopped at step {self.steps_read}: the loss term {quoted(broken)} is not finite. "
                "Lower Trainer.learning_rate or that term's weight."
            )
        for name, value in losses.items():
            self.history.setdefault(name, []).append(value)
