"""Bring the library's warnings to the page. `catch_warnings` alone would mix those of all threads."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from seedtopic.errors import SeedTopicWarning

_notices: ContextVar[list[str] | None] = ContextVar("notices", default=None)


@contextmanager
def routed_warnings() -> Iterator[None]:
    """Around the whole life of the server."""
    with warnings.catch_warnings(action="always", category=SeedTopicWarning):
        usual = warnings.showwarning

        def show(message: Warning | str, *details: Any, **named: Any) -> None:
            notices = _notices.get()
            if notices is None or not isinstance(message, SeedTopicWarning):
                usual(message, *details, **named)
            elif str(message) not in notices:
                notices.append(str(message))

        warnings.showwarning = show
        yield


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Those of this thread."""
    notices: list[str] = []
    token = _notices.set(notices)
    try:
        yield notices
    finally:
        _notices.reset(token)
