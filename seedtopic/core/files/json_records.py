"""Read columns from JSON: an object on each line, or an array of objects."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from seedtopic.core.files.columns import Column, Row
from seedtopic.errors import SeedTopicError

# Numbers stay as they were typed, so that a long or zero-padded id survives. NaN is a missing value.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False).decode
_MOST_RECORDS_WITHOUT_A_FIELD = 100_000
_HEAD_LINES = 30
STARTS_LIKE_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_ONE_VALUE = re.compile(r"\s*(\[\s*[{\]]|[{\[]\s*[\r\n])")


def read_json(lines: Iterator[str], columns: Sequence[Column]) -> Iterator[Row]:
    """A field that is null, or absent from some objects, is an empty cell."""
    head = list(islice(lines, _HEAD_LINES))
    lines = chain(head, lines)
    if _ONE_VALUE.match("".join(head)):
        [(_, value)] = _parsed(["".join(lines)])
        return _rows(enumerate(value if isinstance(value, list) else [value], start=1), "item", columns)
    return _rows(_parsed(lines), "line", columns)


def _rows(records: Iterator[tuple[int, Any]], unit: str, columns: Sequence[Column]) -> Iterator[Row]:
    keys_by_layout: dict[tuple[str, ...], list[str | None]] = {}
    for number, record in records:
        if type(record) is not dict:
            raise SeedTopicError(f'{unit} {number} is not a JSON object. Write each as {{"text": "..."}}.')
        layout = tuple(record)
        if (keys := keys_by_layout.get(layout)) is None:
            positions = (column.position_in(layout) for column in columns)
            keys = keys_by_layout[layout] = [None if at is None else layout[at] for at in positions]
        yield [
            None
            if key is None
            else (value if type(value := record[key]) is str else _text(value, key, f"{unit} {number}"))
            for key in keys
        ]
        if number == _MOST_RECORDS_WITHOUT_A_FIELD:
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


def _parsed(texts: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Each value with its number."""
    try:
        for number, text in enumerate(texts, start=1):
            if not text.isspace():
                yield number, _decode(text)
    except json.JSONDecodeError as error:
        line = number + text.rstrip().count("\n", 0, error.pos)
        raise SeedTopicError(
            f"line {line} is not valid JSON ({error.msg}). Write one object a line, or one array of objects."
        ) from None


def _text(value: Any, key: str, place: str) -> str:
    if isinstance(value, list | dict):
        raise SeedTopicError(f"{place}: {key!r} holds a list or an object. Make it a string.")
    return "" if value is None else json.dumps(value)
