"""Read columns from JSON Lines."""

import json
from collections.abc import Sequence
from typing import Any

from seedtopic.core.files.columns import Cells, Column
from seedtopic.errors import SeedTopicError

# Numbers stay as they were typed, so that a long or zero-padded id survives. NaN is a missing value.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False).decode


def read_json_lines(text: str, columns: Sequence[Column]) -> Cells:
    """One object a line. A field that is null, or absent from some lines, is an empty cell."""
    cells: Cells = {column.role: [] for column in columns}
    keys_by_layout: dict[tuple[str, ...], list[str | None]] = {}
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), start=1):
        if not line or line.isspace():
            continue
        record = _parse(line, number)
        layout = tuple(record)
        if layout not in keys_by_layout:
            positions = [column.position_in(layout) for column in columns]
            keys_by_layout[layout] = [
                None if position is None else layout[position] for position in positions
            ]
        for key, values in zip(keys_by_layout[layout], cells.values(), strict=True):
            value = "" if key is None else record[key]
            values.append(value if isinstance(value, str) else _as_text(value, key, number))

    for index, column in enumerate(columns):
        if all(keys[index] is None for keys in keys_by_layout.values()):
            if column.required:
                raise column.missing_from(next(iter(keys_by_layout), ()))
            del cells[column.role]
    return cells


def _parse(line: str, number: int) -> dict[str, Any]:
    try:
        record = _decode(line)
    except (json.JSONDecodeError, RecursionError) as error:
        reason = getattr(error, "msg", "nested too deeply")
        raise SeedTopicError(
            f"line {number} is not valid JSON ({reason}). Write one object a line."
        ) from None
    if not isinstance(record, dict):
        raise SeedTopicError(f'line {number} is not a JSON object. Write {{"text": "..."}} on each line.')
    return record


def _as_text(value: Any, key: str | None, number: int) -> str:
    if isinstance(value, list | dict):
        raise SeedTopicError(f"line {number}: {key!r} holds a list or an object. Make it a string.")
    return "" if value is None else json.dumps(value)
