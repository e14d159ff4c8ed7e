"""Reach the loops that numba compiles. It is an extra, so they are imported only when a fit needs them."""

import importlib
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from seedtopic.core.sparse import SparseMatrix
from seedtopic.errors import import_extra


def load_kernel(module: str) -> Any:
    import_extra("numba", "samplers", "Fitting this model")
    return importlib.import_module(f"{__package__}.{module}_kernel")


def numpy_random() -> np.random.Generator:
    """A generator that follows from torch's random state, and so from the fit's."""
    return np.random.default_rng(int(torch.randint(2**62, (), device="cpu")))


def as_tokens(counts: SparseMatrix) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Each token's word, and where each document's tokens start."""
    repeats = counts.values.cpu().numpy().astype(np.int64)
    offsets = np.concatenate([[0], np.cumsum(repeats)])[counts.pattern.offsets.cpu().numpy()]
    return np.repeat(counts.pattern.columns.cpu().numpy().astype(np.int32), repeats), offsets
