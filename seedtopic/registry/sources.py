"""The users' code behind some components: which plug-ins they come from, and a mark that changes with it."""

import ast
import inspect
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import decode_source, find_spec
from pathlib import Path
from types import FunctionType

from seedtopic.registry.arguments import parts_of, recorded_arguments
from seedtopic.registry.catalogue import entries
from seedtopic.registry.file_watch import FileWatch, is_installed, watching_files
from seedtopic.registry.plugins import Plugin, imported_names, loaded_plugins


def all_plugins() -> list[Plugin]:
    return loaded_plugins(entry.cls.__module__ for entry in entries())


def plugins_behind(root: object) -> list[Plugin]:
    """Those that define a part of `root`. One that registers nothing could change anything, so it counts."""
    used = {cls.__module__ for cls in _classes(root)}
    registering = {entry.cls.__module__ for entry in entries()}
    return [p for p in all_plugins() if any(map(p.holds, used)) or not any(map(p.holds, registering))]


def code_behind(root: object) -> list[object]:
    """Plain data that changes with the users' code in `root`, but not with its comments or layout."""
    marks: list[object] = []
    for plugin in plugins_behind(root):
        sources = [ast.unparse(ast.parse(text)) for text in (plugin.text, *local_imports(plugin).values())]
        marks.append([sources, sorted(plugin.files_read.values())])
    for cls in _classes(root):
        if cls.__module__ == "__main__":
            marks += map(_source_of, _methods(cls))
    return sorted(marks, key=repr)


@contextmanager
def files_read_by(root: object) -> Iterator[FileWatch]:
    """Watch the users' code in `root`. A compiled reader goes unseen, so a file in an argument counts too."""
    theirs = [part for part in parts_of(root) if _is_theirs(type(part))]
    methods = {method.__code__ for cls in _classes(root) for method in _methods(cls)}
    with watching_files(methods.__contains__ if methods else None) as watch:
        for part in theirs:
            for argument in recorded_arguments(part).values():
                if isinstance(argument, str):
                    watch.add(argument)
        yield watch


def local_imports(plugin: Plugin) -> dict[str, str]:
    """The source of each module that it imports, directly or not, and that is no installed library's."""
    found: dict[str, str] = {}
    waiting = plugin.imports
    while waiting:
        name = waiting.pop(0)
        # Looking up a dotted name imports its parents, so a library is first ruled out by its root.
        if name not in found and local_root(name):
            with suppress(ImportError, ValueError, AttributeError):
                spec = find_spec(name)
                if spec and spec.origin and spec.origin.endswith(".py"):
                    found[name] = decode_source(Path(spec.origin).read_bytes())
                    waiting += imported_names(found[name], spec.parent)
    return found


def local_root(name: str) -> Path | None:
    """The file or folder of a module's top package, unless that is an installed library."""
    try:
        spec = find_spec(name.partition(".")[0])
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    place = next(iter(spec.submodule_search_locations or ()), spec.origin if spec.has_location else None)
    return Path(place) if place and not is_installed(Path(place)) else None


def _classes(root: object) -> set[type]:
    return {cls for part in parts_of(root) for cls in type(part).__mro__ if _is_theirs(cls)}


def _is_theirs(cls: type) -> bool:
    return cls.__module__.partition(".")[0] not in ("seedtopic", "torch", "abc", "builtins")


def _methods(cls: type) -> list[FunctionType]:
    return [inspect.unwrap(method) for method in vars(cls).values() if inspect.isfunction(method)]


def _source_of(function: FunctionType) -> str:
    try:
        return inspect.getsource(function)
    except OSError:
        return ""
