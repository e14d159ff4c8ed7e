"""What the handlers of all requests share."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from flask import current_app, request

from seedtopic.errors import SeedTopicError, require_whole
from seedtopic.evaluation.report.page import environment
from seedtopic.evaluation.shares.tables import GroupShares
from seedtopic.workbench.bench import Bench
from seedtopic.workbench.results import Result
from seedtopic.workbench.tables import sample_table


def bench() -> Bench:
    return current_app.config["BENCH"]


def latest_result() -> Result:
    """Even if a newer one is on its way."""
    return bench().state.result or bench().settled()


def render(template: str, **values: Any) -> str:
    return environment(__package__).get_template(template).render(route=route, asked=asked(), **values)


def route(view: str, kept: Mapping[str, str] | None = None, **options: Any) -> str:
    """The page's address for a view. It follows the `#`, so it leaves the token alone."""
    query = urlencode({name: value for name, value in {**(kept or {}), **options}.items() if value != ""})
    return f"#{view}?{query}" if query else f"#{view}"


def asked() -> dict[str, str]:
    return {name: value for name, value in request.args.items() if name != "token"}


def whole(name: str, lowest: int = 0, highest: int = 2**32 - 1) -> int:
    if (number := request.values.get(name, type=int)) is None:
        raise SeedTopicError(f"Give {name} as a whole number.")
    return require_whole(name, number, lowest, highest)


def asked_row() -> int:
    return whole("row", highest=len(bench().dataset) - 1)


def asked_shares(result: Result) -> GroupShares:
    by, every, date_format = (request.args.get(name) or None for name in ("by", "every", "date_format"))
    sample = sample_table(bench().state.work, bench().dataset) if request.args.get("corrected") else None
    every = every if by else None
    return result.model.shares(
        result.assignments, by, every=every, date_format=date_format if every else None, sample=sample
    )
