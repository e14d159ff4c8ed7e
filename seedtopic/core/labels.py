"""What a label says: one topic, several, or each topic's share."""

import ast
import json
import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from seedtopic.core.names import name_key
from seedtopic.core.text.inputs import one_each
from seedtopic.errors import SeedTopicError

_MOST_TOTAL = 1.05  # rounded shares may add up to a little over 1


class Label(NamedTuple):
    form: Literal["one", "several", "shares"]
    shares: dict[str, float]
    """By name. Each name of a list has the same share, and the shares add up to at most 1."""

    @property
    def names(self) -> list[str]:
        """What the document is about. Of shares, that is the largest."""
        if self.form != "shares":
            return list(self.shares)
        return [max(self.shares, key=self.shares.__getitem__)] if self.shares else []


def as_labels(labels: Any, documents: int) -> list[str]:
    """Labels as the text that a file would hold. A missing one is empty, and a table has a column a topic."""
    if hasattr(labels, "column_names"):
        labels = labels.to_pylist()
    elif hasattr(labels, "columns"):
        labels = labels.to_dict("records")
    elif getattr(labels, "ndim", 1) != 1:
        raise SeedTopicError("Labels in a table need the topics' names. Give a DataFrame, a column a topic.")
    cells = one_each("labels", labels, documents)
    if not any(map(_is_collection, cells)):
        return _as_texts(cells)
    return [_as_json(cell) if _is_collection(cell) else _as_texts([cell])[0] for cell in cells]


def read_label(text: str, topics: Collection[str] = ()) -> Label:
    """A name, names joined by `;`, or a list or object in JSON. `topics` are the keys of the known names."""
    text = text.strip()
    if name_key(text) in topics:
        return Label("one", {text: 1.0})
    value = _literal(text)
    if isinstance(value, dict):
        return Label("shares", _checked_shares(value, text))
    names = _listed(text, topics) if value is None else [str(name).strip() for name in value]
    if names is None:
        return Label("one", {text: 1.0})
    return Label("several", dict.fromkeys(names, 1 / max(len(set(names)), 1)))


def _is_collection(cell: object) -> bool:
    return isinstance(cell, Collection) and not isinstance(cell, str | bytes)


def _as_texts(cells: Sequence[Any]) -> list[str]:
    return pa.array(cells, from_pandas=True).cast(pa.string()).fill_null("").to_pylist()


def _as_json(cell: Any) -> str:
    if not isinstance(cell, Mapping):
        return json.dumps(sorted(map(str, cell)))
    if cell and all(isinstance(flag, bool) for flag in cell.values()):
        return _as_json([name for name, flag in cell.items() if flag])
    # A table has NaN where a document lacks a topic, and only NaN where it has no label.
    shares = {str(name): share for name, share in cell.items() if share is not None and share == share}
    return json.dumps(shares, default=float) if shares or not cell else ""


def _literal(text: str) -> list[Any] | dict[Any, Any] | None:
    """pandas writes a list into a CSV file as Python spells it."""
    for parse in (json.loads, ast.literal_eval) if text.startswith(("[", "{")) else ():
        try:
            value = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            continue
        return value if isinstance(value, dict) else list(value)
    return None


def _listed(text: str, topics: Collection[str]) -> list[str] | None:
    """A label of no topic may hold such marks too, so it takes topics among the parts to make a list."""
    for separator, enough in ((";", any), ("[,|]", all)):
        names = [name.strip() for name in re.split(separator, text) if name.strip()]
        if names and re.search(separator, text) and enough(name_key(name) in topics for name in names):
            return names
    return None


def _checked_shares(value: dict[Any, Any], text: str) -> dict[str, float]:
    try:
        shares = {str(name): float(share) for name, share in value.items() if share is not None}
    except (TypeError, ValueError):
        shares = {"": math.nan}
    total = sum(shares.values())
    if not (total <= _MOST_TOTAL and all(share >= 0 for share in shares.values())):
        raise SeedTopicError(
            f"The label {text[:100]!r} holds no shares. Give each topic a number from 0 to 1, with a sum of "
            "at most 1, or give a list of topics."
        )
    return {name: share / max(total, 1) for name, share in shares.items() if share}
