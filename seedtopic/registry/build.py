"""The one place where gin runs. It builds objects and leaves no bindings behind."""

import logging
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from seedtopic.errors import SeedTopicError, did_you_mean
from seedtopic.registry.alternatives import without_replaced
from seedtopic.registry.catalogue import entries
from seedtopic.registry.private_gin import gin
from seedtopic.registry.statements import Statement

_Built = TypeVar("_Built")
_lock = threading.Lock()
_BINDING = re.compile(r"^(?P<scope>(?:\w+/)*)(?:\w+\.)*?(?P<target>(?:\w+\.)?\w+) =", re.MULTILINE)


def build(root: type[_Built], statements: Sequence[Statement]) -> tuple[_Built, str]:
    """Build `root`. Returns it with the resolved config: every binding that was used, defaults included."""
    _require_known_scopes(statements)
    statements = without_replaced(statements)
    with _lock, _logging_left_alone(), _cleared_afterwards():
        for statement in statements:
            try:
                gin.parse_config(statement.text)
            except (ValueError, SyntaxError, ImportError) as error:
                raise SeedTopicError(f"{statement.place}: {_explain(statement, error)}") from None
        try:
            gin.finalize()
            built = gin.get_configurable(root)()
        except (ValueError, TypeError) as error:
            # gin appends its call stack to the message.
            reason = str(error).splitlines()[0]
            raise SeedTopicError(f"{_place_of(str(error), statements)}: {reason}") from None
        return built, gin.operative_config_str()


def has_effect(statement: Statement, resolved: str) -> bool:
    """gin ignores a binding for a scope or component that the config never builds."""
    given = _BINDING.match(statement.text)
    return given is None or any(
        used["target"] == given["target"] and used["scope"].startswith(given["scope"])
        for used in _BINDING.finditer(resolved)
    )


def no_effect(statement: Statement) -> SeedTopicError:
    component = re.split(r"\.\w+ =| =", statement.text)[0]
    return SeedTopicError(
        f"{statement.place} has no effect: the config does not use {component}. "
        "Write Component.parameter = value for a component that it does use."
    )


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
def _cleared_afterwards() -> Iterator[None]:
    try:
        yield
    finally:
        gin.clear_config()


def _require_known_scopes(statements: Sequence[Statement]) -> None:
    scopes = {scope for s in statements for name in s.references for scope in name.split("/")[:-1]}
    for statement in statements:
        for scope in statement.scope.split("/") if statement.scope and statement.target else ():
            if scope not in scopes:
                raise SeedTopicError(
                    f"{statement.place}: no reference uses the scope {scope!r}.{did_you_mean(scope, scopes)} "
                    f"A reference with it looks like @{scope}/Name()."
                )


def _explain(statement: Statement, error: Exception) -> str:
    parameters = {entry.name: [parameter.name for parameter in entry.parameters] for entry in entries()}
    component, _, parameter = statement.target.partition(".")
    for name in (component, *(re.split("[./]", reference)[-1] for reference in statement.references)):
        if name and name not in parameters:
            return (
                f"there is no component {name!r}.{did_you_mean(name, parameters)} "
                "`seedtopic components` lists them; load your own with --plugin."
            )
    if component and parameter not in parameters[component]:
        return (
            f"{component} has no parameter {parameter!r}.{did_you_mean(parameter, parameters[component])} "
            f"It has: {', '.join(parameters[component]) or 'none'}."
        )
    return f"{str(error).splitlines()[0].rstrip('.')}."


def _place_of(message: str, statements: Sequence[Statement]) -> str:
    """Where the binding, or else the reference, that an error speaks of was written."""
    subject = re.match(r"(\w+)(\.\w+)?", message)
    scope = re.search(r"in scope '([\w/]+)'", message)
    scopes = ["", *(scope[1].split("/") if scope else ())]
    macro = re.search(r"%\w+", message)
    bound = [s for s in statements if subject and s.target == subject[0] and s.scope.split("/")[-1] in scopes]
    named = [s for s in statements if subject and subject[1] in (r.split("/")[-1] for r in s.references)]
    culprits = sorted(bound, key=lambda s: len(s.scope)) or named
    culprits = culprits or [s for s in statements if macro and macro[0] in s.text]
    return culprits[-1].place if culprits else "The config"
