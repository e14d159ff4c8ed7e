"""What a fit depended on: its parameters, its data and the software."""

import functools
import hashlib
import json
import platform
import subprocess
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from seedtopic import __version__
from seedtopic.core.config import Config
from seedtopic.core.dataset import Dataset
from seedtopic.core.declared import Declared
from seedtopic.core.guidance import Guidance
from seedtopic.core.recipe import Recipe
from seedtopic.core.text.inputs import Input
from seedtopic.evaluation.summary import choose_metrics
from seedtopic.registry.arguments import parts_of
from seedtopic.registry.file_watch import file_digest
from seedtopic.registry.plugins import Plugin
from seedtopic.registry.sources import code_behind

_PACKAGES = ("torch", "numpy", "scipy", "scikit-learn", "gin-config", "pyarrow")
_BLOCK_ROWS = 10_000


@functools.cache
def versions() -> dict[str, str]:
    return {
        "seedtopic": __version__,
        "python": platform.python_version(),
        **{p: version(p) for p in _PACKAGES},
    }


def commit_tags(folder: Path) -> dict[str, str]:
    """The commit of the git repository around `folder`, if any, and whether a tracked file has changed."""

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
        return subprocess.run(command, capture_output=True, check=True, timeout=20).stdout.decode().strip()

    try:
        commit, changes = git("rev-parse", "HEAD"), git("status", "--porcelain", "--untracked-files=no")
    except (OSError, UnicodeError, subprocess.SubprocessError):
        return {}
    return {"mlflow.source.git.commit": commit, "mlflow.source.git.dirty": str(bool(changes)).lower()}


def plugin_tags(plugins: Sequence[Plugin]) -> dict[str, str]:
    marks = [f"{Path(plugin.name).name} {fingerprint(plugin.text)}" for plugin in plugins]
    return {"plugins": ", ".join(marks)} if marks else {}


def plugin_files(plugins: Sequence[Plugin]) -> dict[str, bytes]:
    """Their sources, under names that differ."""
    files: dict[str, bytes] = {}
    for plugin in plugins:
        stem = Path(plugin.name).name.removesuffix(".py")
        suffix = f"-{len(files) + 1}" if f"plugins/{stem}.py" in files else ""
        files[f"plugins/{stem}{suffix}.py"] = plugin.text.encode()
    return files


def fit_fingerprint(
    config: Config, built: tuple[Recipe, str], dataset: Dataset, guidance: Guidance, *others: object
) -> str:
    """Of all that decides a fit. The texts, which a grid hashes once for all cells, go in `others`."""
    recipe, resolved = built
    is_validated = any(getattr(part, "validate_on", None) for part in parts_of(recipe))
    code = code_behind([recipe, choose_metrics() if is_validated else []])
    declared = Declared.by(recipe).inputs(dataset, range(len(dataset)), config.files)
    options = [config.unseeded, config.language, config.random_state]
    return fingerprint([__version__, code, resolved, options, declared, guidance, others])


def fingerprint(data: Any) -> str:
    """16 hexadecimal digits that change with any change to plain data, arrays or a path's content."""
    return hashlib.sha256(json.dumps(data, default=_plain).encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, Path):
        return file_digest(value)
    if isinstance(value, Mapping):
        return list(value.items())
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        return array.tolist() if array.dtype == object else array.tobytes()
    return vars(value) if hasattr(value, "__dict__") else repr(value)


def documents_fingerprint(source: Input) -> str:
    if source.columns is not None:
        matrix = source.documents
        return fingerprint([list(source.columns), matrix.indptr, matrix.indices, matrix.data])
    blocks = (range(len(source))[start : start + _BLOCK_ROWS] for start in range(0, len(source), _BLOCK_ROWS))
    return fingerprint([fingerprint(list(map(source.text, rows))) for rows in blocks])
