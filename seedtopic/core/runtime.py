"""Device, threads and random state: set for one piece of work, then put back."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import deterministic

from seedtopic.core.threads import limited_counting_threads
from seedtopic.errors import SeedTopicError
from seedtopic.registry.arguments import parts_of

# torch's random state is global, so fits in different threads take turns.
_random_state_lock = threading.RLock()
_RANDOM_FUNCTION = re.compile(r"rand(n|int|perm)?|\w*(normal|uniform|orthogonal)_")


def choose_device(name: str | None) -> torch.device | None:
    """`cpu`, `cuda` or `cuda:N`. By default none yet: `device_for` chooses once the work is known."""
    if name in (None, "auto"):
        return None
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available = ["cpu", "cuda", *gpus] if gpus else ["cpu"]
    if str(name) not in available:
        raise SeedTopicError(
            f"The device {name!r} is not available here. Use one of: {', '.join(available)}."
        )
    return torch.device(str(name))


def grid_device(name: str | None = None, position: int = 0) -> torch.device:
    """By default CUDA where it is available, since many fits share its start. They take the GPUs in turn."""
    device = choose_device(name) or torch.device("cuda" if torch.cuda.is_available() else "cpu")
    return torch.device("cuda", position % torch.cuda.device_count()) if str(device) == "cuda" else device


def device_for(model: object, documents: int) -> torch.device:
    """A GPU if there is one, and a part of the model says that it `repays_gpu` on this many documents."""
    is_large = any(part.repays_gpu(documents) for part in parts_of(model) if hasattr(part, "repays_gpu"))
    return torch.device("cuda" if is_large and torch.cuda.is_available() else "cpu")


@contextmanager
def limited_threads(threads: int | None) -> Iterator[None]:
    """Limit torch, and all that `limited_counting_threads` does."""
    with limited_counting_threads(threads), ExitStack() as restore:
        if threads is not None:
            restore.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(int(threads))
        yield


@contextmanager
def repeatable(random_state: int, device: torch.device) -> Iterator[None]:
    """Seed torch, and choose float32 and deterministic kernels, without disturbing the caller's settings."""
    gpus = [device] if device.type == "cuda" else []
    with _random_state_lock, torch.random.fork_rng(gpus), ExitStack() as restore:
        restore.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        # Products of small probabilities are denormal numbers, on which a CPU is many times slower.
        restore.callback(torch.set_flush_denormal, bool(torch.tensor(1e-39, device="cpu") * 1 == 0))
        torch.set_flush_denormal(True)
        torch.default_generator.manual_seed(random_state)
        if gpus:
            with torch.cuda.device(device):
                torch.cuda.manual_seed(random_state)
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            if not torch.are_deterministic_algorithms_enabled():
                restore.callback(torch.use_deterministic_algorithms, False)
                torch.use_deterministic_algorithms(True, warn_only=True)
                # That mode would also fill each new tensor, to expose reads of unwritten memory.
                was_filling = deterministic.fill_uninitialized_memory  # type: ignore[attr-defined]
                restore.callback(setattr, deterministic, "fill_uninitialized_memory", was_filling)
                deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        yield


class PrivateRandomState(TorchFunctionMode):
    """In this thread alone, draw from a generator of our own, which disturbs no fit in another thread."""

    def __init__(self) -> None:
        super().__init__()
        self._generator = torch.Generator()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        draws = _RANDOM_FUNCTION.fullmatch(getattr(func, "__name__", ""))
        return func(*args, **{**(kwargs or {}), **({"generator": self._generator} if draws else {})})
