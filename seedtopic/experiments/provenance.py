"""What a fit depended on: its parameters, its data and the software."""

import hashlib
import json
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from seedtopic import __version__
from seedtopic.core.text.inputs import Input
from seedtopic.core.text.languages import language_code
from seedtopic.errors import require_whole

_PACKAGES = ("torch", "numpy", "scipy", "scikit-learn", "gin-config", "pyarrow")
_BLOCK_ROWS = 10_000


def checked_parameters(
    config: str | Path,
    unseeded: object,
    bindings: Sequence[str] | None,
    language: object,
    random_state: object,
) -> dict[str, Any]:
    """The parameters that decide a result, as plain data."""
    if unseeded not in (None, "auto"):
        unseeded = require_whole('unseeded, if not "auto",', unseeded, lowest=0)
    if random_state is None:
        random_state = np.random.default_rng().integers(2**32)
    return {
        "config": str(config),
        "unseeded": unseeded,
        "bindings": [bindings] if isinstance(bindings, str) else list(bindings or ()),
        "language": language_code(language),
        "random_state": require_whole("random_state", random_state, lowest=0),
    }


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
