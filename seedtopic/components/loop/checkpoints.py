"""A training run as arrays and plain data, and back. Nothing in a checkpoint is code."""

import json
import logging
import random
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from seedtopic.components.loop.batches import Batches
from seedtopic.components.loop.loss_log import LossLog
from seedtopic.components.loop.trainee import Trainee
from seedtopic.components.loop.validation import Validation
from seedtopic.core.kinds.training import StatefulUpdate, Update
from seedtopic.errors import quoted, warn

logger = logging.getLogger(__name__)
_MODULE_INTERNALS = frozenset(vars(torch.nn.Module()))


@dataclass
class RunState:
    """All that changes while a model trains."""

    trainee: Trainee
    updates: Sequence[Update]
    batches: Batches
    validation: Validation | None
    device: torch.device
    log: LossLog = field(default_factory=LossLog)

    def to_bytes(self) -> bytes:
        self.log.read()
        plain: dict[str, Any] = {"steps": self.log.steps_read, "history": self.log.history}
        tensors = self._in_place() | {"order": self.batches.order, "random": torch.get_rng_state()}
        for path, module in self.trainee.modules():
            tensors |= {f"buffer/{path}/{name}": t for name, t in module.named_buffers(recurse=False)}
        if self.device.type == "cuda":
            tensors["random_on_gpu"] = torch.cuda.get_rng_state(self.device)
        if self.validation:
            plain |= {"validation": self.validation.points, "best_step": self.validation.best_step}
            tensors |= {f"best/{name}": tensor for name, tensor in self.validation.best_state.items()}
        tensors["plain"] = torch.frombuffer(bytearray(json.dumps(plain).encode()), dtype=torch.uint8)
        return safetensors.torch.save({n: t.detach().cpu().contiguous().clone() for n, t in tensors.items()})

    @torch.no_grad()
    def restore(self, checkpoint: bytes) -> None:
        tensors = safetensors.torch.load(checkpoint)
        plain = json.loads(tensors["plain"].numpy().tobytes())
        for name, tensor in self._in_place().items():
            tensor.copy_(tensors[name])
        # A buffer may have been replaced by one of another size, as a growing queue is.
        for path, module in self.trainee.modules():
            for name, tensor in self._under(f"buffer/{path}/", tensors).items():
                module.register_buffer(name, tensor, name not in module._non_persistent_buffers_set)
        self.batches.use_order(tensors["order"])
        self.log.steps_read, self.log.history = plain["steps"], plain["history"]
        if self.validation:
            self.validation.points += [(step, value) for step, value in plain["validation"]]
            self.validation.best_step = plain["best_step"]
            self.validation.best_state = self._under("best/", tensors)
        torch.set_rng_state(tensors["random"])
        if self.device.type == "cuda":
            torch.cuda.set_rng_state(tensors["random_on_gpu"], self.device)
        logger.info("Resuming from the checkpoint at step %d", plain["steps"])

    def _in_place(self) -> dict[str, Tensor]:
        """The tensors that the optimizer holds on to."""
        states = [t for update in self.updates if isinstance(update, StatefulUpdate) for t in update.state]
        tensors: dict[str, Tensor] = {f"parameter/{n}": p for n, p in self.trainee.parameters.items()}
        return tensors | {f"optimizer/{position}": tensor for position, tensor in enumerate(states)}

    def _under(self, prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        chosen = {name: tensor for name, tensor in tensors.items() if name.startswith(prefix)}
        return {name.removeprefix(prefix): t.to(self.device, copy=True) for name, t in chosen.items()}


class Checkpointer:
    """Saves a run now and then, unless it has state that a checkpoint would miss."""

    def __init__(self, state: RunState, save: Callable[[bytes], None], seconds: float) -> None:
        self._state, self._save, self._seconds = state, save, seconds
        self._next = time.monotonic() + seconds
        self._at_start = _plain_attributes(state.trainee)

    def save_if_due(self) -> None:
        if time.monotonic() < self._next:
            return
        if obstacle := self._obstacle():
            warn(f"This fit saves no checkpoints, because it could not resume exactly: {obstacle}.")
            self._next = float("inf")
        else:
            self._save(self._state.to_bytes())
            self._next = time.monotonic() + self._seconds

    def _obstacle(self) -> str | None:
        if not all(isinstance(update, StatefulUpdate) for update in self._state.updates):
            return "its optimizer does not return a StatefulUpdate"
        now = _plain_attributes(self._state.trainee)
        changed = [name for (_, name), mark in now.items() if self._at_start.get((_, name)) != mark]
        return f"{quoted(changed)} changes as it trains, and is not a buffer" if changed else None


def _plain_attributes(trainee: Trainee) -> dict[tuple[str, str], object]:
    return {
        (path, f"{type(module).__name__}.{name}"): _mark(value)
        for path, module in trainee.modules()
        for name, value in vars(module).items()
        if name not in _MODULE_INTERNALS
    }


def _mark(value: object) -> object:
    """Something that changes when the value does."""
    match value:
        case None | str() | int() | float():
            return repr(value)
        case Tensor():
            return id(value), value._version
        case np.ndarray():
            return hash(value.tobytes())
        case list() | tuple() | deque() | set():
            is_words = set(map(type, value)) == {str}
            return hash(tuple(value)) if is_words else list(map(_mark, value))
        case dict():
            return _mark(list(value.items()))
        case torch.Generator():
            return _mark(value.get_state().numpy())
        case np.random.Generator():
            return _mark(dict(value.bit_generator.state))
        case np.random.RandomState():
            return _mark(value.get_state())
        case random.Random():
            return value.getstate()
    return id(value)
