"""Import the modules that register components: ours, those of installed packages, and the user's."""

import ast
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
from importlib.util import decode_source, resolve_name
from pathlib import Path
from types import ModuleType

from seedtopic.errors import SeedTopicError
from seedtopic.registry.file_watch import Digests, have_changed, watching_files

ENTRY_POINTS = "seedtopic.plugins"
_BUILTIN_PACKAGES = ("seedtopic.components", "seedtopic.evaluation.metrics")


@dataclass(frozen=True)
class Plugin:
    """A module's name, or a file's name and source, which lets a worker load it without the file."""

    name: str
    source: str | None = None

    @property
    def module(self) -> str:
        """Its name in `sys.modules`."""
        if self.source is None:
            return self.name
        return f"seedtopic_plugin_{hashlib.sha256(self.name.encode()).hexdigest()[:12]}"

    def holds(self, module: str) -> bool:
        return f"{module}.".startswith(f"{self.module}.")

    @property
    def text(self) -> str:
        """Its source, or nothing for a module that has none."""
        file = getattr(sys.modules.get(self.module), "__file__", None) or ""
        if self.source is None and file.endswith(".py"):
            return decode_source(Path(file).read_bytes())
        return self.source or ""

    @property
    def imports(self) -> list[str]:
        return imported_names(self.text, getattr(sys.modules.get(self.module), "__package__", None))

    @property
    def files_read(self) -> Digests:
        """The files that it read as it loaded."""
        return _files_read.get(self.name, {})

    def load(self) -> None:
        load_installed()
        with _lock:
            is_outdated = self.source is not None and have_changed(self.files_read)
            if _loaded.get(self.name) != self or is_outdated:
                with watching_files(lambda code: True) as watch:
                    self._import()
                _loaded[self.name], _files_read[self.name] = self, watch.digests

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
        module = sys.modules[self.module] = ModuleType(self.module)
        module.__file__ = self.name
        linecache.cache[self.name] = len(source), None, source.splitlines(keepends=True), self.name
        exec(compile(source, self.name, "exec"), vars(module))


_loaded: dict[str, Plugin] = {}
_files_read: dict[str, Digests] = {}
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


def imported_names(source: str, package: str | None) -> list[str]:
    """Each name that the source imports, which may be a module's."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return names


def loaded_plugins(modules: Iterable[str]) -> list[Plugin]:
    """What another process must load, given the modules that have registered components here."""
    foreign = {name for name in modules if not re.match(r"seedtopic(\.|_plugin_)|__main__$", name)}
    return list(({name: Plugin(name) for name in sorted(foreign)} | _loaded).values())
