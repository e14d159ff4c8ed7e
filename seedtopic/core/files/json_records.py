"""Read columns from JSON Lines."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from seedtopic.core.files.columns import Column, Row
from seedtopic.errors import SeedTopicError

# Numbers stay as they were typed, so that a long or zero-padded id survives. NaN is a missing value.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False).decode
_MOST_LINES_WITHOUT_A_FIELD = 100_000


def read_json_lines(lines: Iterator[str], columns: Sequence[Column]) -> Iterator[Row]:
    """One object a line. A field that is null, or absent from some lines, is an empty cell."""
    keys_by_layout: dict[tuple[str, ...], list[str | None]] = {}
    for number, line in enumerate(lines, start=1):
        if line.isspace():
            continue
        record = _parse(line, number)
        layout = tuple(record)
        if (keys := keys_by_layout.get(layout)) is None:
            positions = (column.position_in(layout) for column in columns)
            keys = keys_by_layout[layout] = [None if at is None else layout[at] for at in positions]
        yield [
            None if key is None else value if type(value := record[key]) is str else _text(value, key, number)
            for key in keys
        ]
        if number == _MOST_LINES_WITHOUT_A_FIELD:
            _require_fields(columns, keys_by_layout)
    _require_fields(columns, keys_by_layout)


def _require_fields(
    columns: Sequence[Column], keys_by_layout: dict[tuple[str, ...], list[str | None]]
) -> None:
    if not keys_by_layout:
        raise SeedTopicError("the file is empty.")
    for index, column in enumerate(columns):
        if column.required and all(keys[index] is None for keys in keys_by_layout.values()):
            raise column.missing_from(next(iter(keys_by_layout)))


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


def _text(value: Any, key: str, number: int) -> str:
    if isinstance(value, list | dict):
        raise SeedTopicError(f"line {number}: {key!r} holds a list or an object. Make it a string.")
    return "" if value is None else json.dumps(value)
