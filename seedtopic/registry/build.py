"""The one place where gin runs. It builds objects and leaves no bindings behind."""

import logging
import re
import threading
import tokenize
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import gin

from seedtopic.errors import SeedTopicError, did_you_mean
from seedtopic.registry.catalogue import entries

_Built = TypeVar("_Built")
_lock = threading.Lock()
_BINDING = re.compile(r"^\s*(?P<scope>(?:\w+/)*)(?:\w+\.)*?(?P<parameter>(?:\w+\.)?\w+)\s*=", re.MULTILINE)


def build(root: type[_Built], config: Path, bindings: Sequence[str] = ()) -> tuple[_Built, str]:
    """Build `root` from a gin file and further bindings. Returns it with the resolved config."""
    valid_names = [name for entry in entries() for name in (entry.name, *(p.name for p in entry.parameters))]
    with _lock, _logging_left_alone(), _private_config():
        with _explained(f"Config {config}", valid_names):
            gin.parse_config_file(str(config))
        for binding in bindings:
            with _explained(f"Binding {binding!r}", valid_names):
                gin.parse_config(binding)
        with _explained(f"Config {config.stem!r}", valid_names):
            gin.finalize()
            built = gin.get_configurable(root)()
        resolved = gin.operative_config_str()
    for binding in bindings:
        _require_effect(binding, resolved)
    return built, resolved


@contextmanager
def _logging_left_alone() -> Iterator[None]:
    """gin logs to the root logger, which configures it for the whole program if it has no handler."""
    handler = logging.NullHandler()
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)


@contextmanager
def _private_config() -> Iterator[None]:
    """gin's bindings are global, and the calling program may have its own."""
    theirs, was_locked = gin.config_str(), gin.config_is_locked()
    gin.clear_config()
    try:
        yield
    finally:
        gin.clear_config()
        gin.parse_config(theirs)
        if was_locked:
            gin.finalize()


@contextmanager
def _explained(source: str, valid_names: list[str]) -> Iterator[None]:
    try:
        yield
    except SeedTopicError as error:
        # gin appends its call stack to str(error), but leaves the original message in place.
        raise SeedTopicError(f"{source}: {str(error).splitlines()[0]}") from None
    except (ValueError, SyntaxError, OSError, ImportError, tokenize.TokenError) as error:
        message = " ".join(str(error).split())
        unknown = re.search(r"(?:named|matching|reference) '@?(?:\w+/)*(\w+)", message)
        hint = did_you_mean(unknown[1], valid_names) if unknown else ""
        if isinstance(error, SyntaxError | tokenize.TokenError):
            hint = " Write Component.parameter = value, with text values in quotes."
        raise SeedTopicError(f"{source}: {message.rstrip('.')}.{hint}") from None


def _require_effect(binding: str, resolved: str) -> None:
    """gin ignores a binding for a scope or component that the config never builds."""
    used = list(_BINDING.finditer(resolved))
    for given in _BINDING.finditer(binding):
        scopes = [use["scope"] for use in used if use["parameter"] == given["parameter"]]
        if not any(scope.startswith(given["scope"]) for scope in scopes):
            component = given["scope"] + given["parameter"].partition(".")[0]
            raise SeedTopicError(
                f"Binding {binding!r} has no effect: this config does not use {component}. "
                "Write Component.parameter = value for a component that it does use."
            )
