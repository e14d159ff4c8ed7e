"""Import the modules that register components: ours, those of installed packages, and the user's."""

import functools
import hashlib
import importlib
import importlib.metadata
import linecache
import pkgutil
import re
import sys
import threading
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from seedtopic.errors import SeedTopicError

ENTRY_POINTS = "seedtopic.plugins"
_BUILTIN_PACKAGES = ("seedtopic.components", "seedtopic.evaluation.metrics")


@dataclass(frozen=True)
class Plugin:
    """A module's name, or a file's name and source, which lets a worker load it without the file."""

    name: str
    source: str | None = None

    @property
    def fingerprint(self) -> str:
        """Changes when the plug-in's own file does."""
        file = getattr(sys.modules.get(self.name), "__file__", None)
        content = Path(file).read_bytes() if file else (self.source or self.name).encode()
        return hashlib.sha256(content).hexdigest()

    def load(self) -> None:
        load_installed()
        with _lock:
            if _loaded.get(self.name) != self:
                self._import()
                _loaded[self.name] = self

    def _import(self) -> None:
        try:
            if self.source is None:
                importlib.import_module(self.name)
            else:
                self._run(self.source)
        except Exception as error:
            lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == self.name]
            place = f", line {lines[-1]}" if lines else ""
            raise SeedTopicError(f"Cannot load the plug-in {self.name!r}{place}: {error}") from error

    def _run(self, source: str) -> None:
        name = f"seedtopic_plugin_{hashlib.sha256(self.name.encode()).hexdigest()[:12]}"
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = self.name
        linecache.cache[self.name] = len(source), None, source.splitlines(keepends=True), self.name
        exec(compile(source, self.name, "exec"), vars(module))


_loaded: dict[str, Plugin] = {}
_lock = threading.RLock()


@functools.cache
def load_installed() -> None:
    """Import every module of ours that holds components, so that a new file needs no listing."""
    for name in _BUILTIN_PACKAGES:
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
            # A compiled kernel needs an extra, and waits until a model asks for it.
            if not module.name.endswith("_kernel"):
                importlib.import_module(module.name)
    for entry_point in importlib.metadata.entry_points(group=ENTRY_POINTS):
        try:
            entry_point.load()
        except Exception as error:
            raise SeedTopicError(
                f"Cannot load the installed plug-in {entry_point.value!r}: {error}. Mend or uninstall it."
            ) from error


def load_plugin(source: str | Path) -> None:
    """Import a `.py` file or an installed module, once."""
    if not str(source).endswith(".py"):
        return Plugin(str(source)).load()
    try:
        text = decode_source(Path(source).read_bytes())
    except (OSError, SyntaxError, UnicodeError) as error:
        raise SeedTopicError(f"Cannot load the plug-in {str(source)!r}: {error}.") from None
    return Plugin(str(Path(source).resolve()), text).load()


def loaded_plugins(modules: Iterable[str]) -> list[Plugin]:
    """What another process must load, given the modules that have registered components here."""
    foreign = {name for name in modules if not re.match(r"seedtopic(\.|_plugin_)|__main__$", name)}
    return list(({name: Plugin(name) for name in sorted(foreign)} | _loaded).values())
