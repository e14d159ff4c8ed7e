"""The user's own columns, on their way into a table of results."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from seedtopic.core.dataset import Dataset
from seedtopic.core.names import find_name, name_key
from seedtopic.core.text.strings import as_strings

Keep = Sequence[str]
"""The names of columns, or "all"."""
_PREFIX = "input_"


def kept_columns(dataset: Dataset, keep: Keep) -> dict[str, pa.Array]:
    """A column `id` is left out if it holds the ids, which are in every table. Blank ones were filled in."""
    names = dataset.columns if keep == "all" else [keep] if isinstance(keep, str) else keep
    columns = {name: dataset.column(name) for name in names}
    return {name: _as_array(cells) for name, cells in columns.items() if not _are_ids(name, cells, dataset)}


def names_to_read(keep: Keep, others: Sequence[str]) -> Keep:
    return keep if keep == "all" else [*others, *([keep] if isinstance(keep, str) else keep)]


def without_texts(dataset: Dataset) -> list[str]:
    """The names of all columns but that of the documents themselves."""
    named = find_name(dataset.named_columns.get("text", "text"), dataset.columns)
    return [name for name in dataset.columns if name != (named or find_name("text", dataset.columns))]


def _are_ids(name: str, cells: Sequence[Any], dataset: Dataset) -> bool:
    if name_key(name) != "id" or dataset.ids is None:
        return False
    # Where the ids come from another column, every batch must keep this one, even one in which it is blank.
    if find_name(dataset.named_columns.get("id", name), dataset.columns) not in (name, None):
        return False
    return all(
        str(cell).strip() in ("", str(id).strip()) for cell, id in zip(cells, dataset.ids, strict=True)
    )


def beside(own: Iterable[str], columns: Mapping[str, Any]) -> dict[str, Any]:
    """These columns under names that differ from our `own`: the user's `status` becomes `input_status`."""
    ours, renamed = set(map(name_key, own)), {}
    taken = ours | set(map(name_key, columns))
    for name, cells in columns.items():
        if name_key(name) in ours:
            while name_key(name) in taken:
                name = _PREFIX + name
            taken.add(name_key(name))
        renamed[name] = cells
    return renamed


def _as_array(cells: Sequence[Any]) -> pa.Array:
    """Numbers and dates stay what they are. A mixture of kinds becomes text."""
    try:
        array = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, UnicodeEncodeError, OverflowError):
        array = None
    if array is None or pa.types.is_nested(array.type):
        return as_strings([None if cell is None else str(cell) for cell in cells])
    return array
