"""The error and the warning that users see, and the wording they share."""

import importlib
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral
from typing import Any

_JOINERS = "\u200c\u200d"  # they are part of Persian words and of emoji


class SeedTopicError(ValueError):
    """A problem that the user can fix. The message names the cause and the cure."""


class SeedTopicWarning(UserWarning):
    """The work went on, but not quite as asked."""


def warn(message: str) -> None:
    warnings.warn(message, SeedTopicWarning, stacklevel=3)


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """Import an optional package at the moment that its feature is used."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise SeedTopicError(
            f"{purpose} needs the package {(error.name or module).partition('.')[0]}. "
            f"In seedtopic's folder, run: pip install '.[{extra}]'."
        ) from error


def quoted(names: Iterable[str], most: int = 12) -> str:
    """List names for a message. `repr` keeps control characters away from the terminal."""
    shown = [repr(name[:60]) for name in names]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def printable(text: str) -> str:
    """Users' text with a space for anything that a terminal would act on."""
    return "".join(
        character if character.isprintable() or character in _JOINERS else " " for character in text
    )


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no choice is close."""
    close = get_close_matches(name, list(choices), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def require_whole(name: str, value: object, lowest: int, highest: int = 2**32 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not lowest <= int(value) <= highest:
        raise SeedTopicError(f"{name} must be a whole number from {lowest} to {highest:,}, not {value!r}.")
    return int(value)
