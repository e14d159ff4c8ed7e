"""Filter and order the documents, and cut them into pages."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from seedtopic.evaluation.report.quotes import Quote
from seedtopic.workbench.bench import State
from seedtopic.workbench.search import TextSearch, search_terms

PAGE_SIZE = 20


@dataclass(frozen=True)
class Listing:
    total: int
    page: int
    pages: int
    quotes: dict[int, Quote]
    """By the document's row."""


def listing(state: State, search: TextSearch, filters: Mapping[str, str], page: int) -> Listing:
    """`filters` may have `q`, `topic`, `only` and `order`."""
    assert state.result is not None
    result, query = state.result, filters.get("q", "")
    chosen = search.matches(query)
    if name := filters.get("topic"):
        topic = result.topic(name)
        chosen &= result.positions == topic.position if topic else False
    match filters.get("only"):
        case "unsure":
            chosen &= (result.positions >= 0) & (result.confidence < 0.5)
        case "unsorted":
            chosen &= result.positions < 0
        case "moved":
            chosen &= state.changes.moved if state.changes else False
        case "labelled":
            chosen &= np.isin(np.arange(len(chosen)), list(state.work.labels))
    rows = np.flatnonzero(chosen)
    if sign := {"surest": -1, "least-sure": 1}.get(filters.get("order", "")):
        rows = rows[np.argsort(sign * result.confidence[rows], kind="stable")]
    pages = max(1, math.ceil(len(rows) / PAGE_SIZE))
    page = min(max(page, 1), pages)
    shown = rows[(page - 1) * PAGE_SIZE : page * PAGE_SIZE].tolist()
    quotes = {row: result.quote(row, searched=tuple(search_terms(query))) for row in shown}
    return Listing(len(rows), page, pages, quotes)
