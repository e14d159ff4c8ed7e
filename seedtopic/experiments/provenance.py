"""What a fit depended on: its parameters, its data and the software."""

import hashlib
import json
import platform
from importlib.metadata import version
from typing import Any

import numpy as np

from seedtopic import __version__
from seedtopic.core.text.inputs import Input

_PACKAGES = ("torch", "numpy", "scipy", "scikit-learn", "gin-config", "pyarrow")
_BLOCK_ROWS = 10_000


def versions() -> dict[str, str]:
    return {
        "seedtopic": __version__,
        "python": platform.python_version(),
        **{p: version(p) for p in _PACKAGES},
    }


def fingerprint(data: Any) -> str:
    """16 hexadecimal digits that change with any change to plain data or arrays."""

    def plain(value: Any) -> Any:
        return hashlib.sha256(value.tobytes()).hexdigest() if isinstance(value, np.ndarray) else vars(value)

    return hashlib.sha256(json.dumps(data, default=plain).encode()).hexdigest()[:16]


def documents_fingerprint(source: Input) -> str:
    if source.columns is not None:
        matrix = source.documents
        return fingerprint([list(source.columns), matrix.indptr, matrix.indices, matrix.data])
    blocks = (range(len(source))[start : start + _BLOCK_ROWS] for start in range(0, len(source), _BLOCK_ROWS))
    return fingerprint([fingerprint(list(map(source.text, rows))) for rows in blocks])
