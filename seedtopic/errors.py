"""The error and the warning that users see, and the wording they share."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class SeedTopicError(ValueError):
    """A problem that the user can fix. The message names the cause and the cure."""


class SeedTopicWarning(UserWarning):
    """The work went on, but not quite as asked."""


def quoted(names: Iterable[str], most: int = 12) -> str:
    """List names for a message. `repr` keeps control characters away from the terminal."""
    shown = [repr(name[:60]) for name in names]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no choice is close."""
    close = get_close_matches(name, list(choices), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def require_whole(name: str, value: object, lowest: int, highest: int = 2**32 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not lowest <= int(value) <= highest:
        raise SeedTopicError(f"{name} must be a whole number from {lowest} to {highest:,}, not {value!r}.")
    return int(value)
