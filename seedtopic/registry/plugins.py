"""Import the modules that register components: ours, and the user's."""

import functools
import importlib
import importlib.util
import pkgutil
import sys
from pathlib import Path

from seedtopic.errors import SeedTopicError


@functools.cache
def load_builtins() -> None:
    """Import every module under `seedtopic.components`, so that a new file needs no listing."""
    package = importlib.import_module("seedtopic.components")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)


def load_plugin(source: str) -> None:
    """Import a `.py` file or an installed module, once."""
    load_builtins()
    try:
        if source.endswith(".py"):
            _import_file(Path(source).resolve())
        else:
            importlib.import_module(source)
    except (ImportError, OSError, SyntaxError) as error:
        raise SeedTopicError(f"Cannot load the plug-in {source!r}: {error}.") from error


@functools.cache
def _import_file(path: Path) -> None:
    spec = importlib.util.spec_from_file_location(f"seedtopic_plugin_{path.stem}", path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
