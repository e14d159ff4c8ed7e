"""Read columns from JSON: an object on each line, or an array of objects."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from seedtopic.core.files.columns import WHOLE_ROW, Column, Row
from seedtopic.errors import SeedTopicError


class _Number(str):
    __slots__ = ()


# Numbers stay as they were typed, so that a long or zero-padded id survives. NaN is a missing value.
_decode = json.JSONDecoder(
    parse_int=_Number, parse_float=_Number, parse_constant=lambda _: None, strict=False
).decode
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
        row: list[Any] = [None if key is None else record[key] for key in keys]
        for at, value in enumerate(row):
            if type(value) is not str and keys[at] is not None:
                if isinstance(value, list | dict) and not columns[at].may_nest:
                    raise SeedTopicError(
                        f"{unit} {number}: {keys[at]!r} holds a list or an object. Make it a string."
                    )
                row[at] = _text(value)
        if columns[-1] is WHOLE_ROW:
            row[-1] = {key: _text(value) for key, value in record.items()}
        yield row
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


def _text(value: Any) -> str:
    if isinstance(value, str):
        return str(value)
    return "" if value is None else _json(value)


def _json(value: Any) -> str:
    """Unlike `json.dumps`, this writes each number as it was typed."""
    if isinstance(value, list):
        return f"[{', '.join(map(_json, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json(key)}: {_json(inner)}" for key, inner in value.items()) + "}"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)
