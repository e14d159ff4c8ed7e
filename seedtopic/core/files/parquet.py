"""Read columns from Parquet."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import pyarrow as pa

from seedtopic.core.files.columns import WHOLE_ROW, Column, Row, distinct_names, locate
from seedtopic.core.files.decoding import open_file
from seedtopic.errors import SeedTopicError

_EXACT_BITS = {pa.float16(): 11, pa.float32(): 24, pa.float64(): 53}


def read_parquet(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    import pyarrow.parquet

    try:
        with open_file(path) as file:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            header = table.schema_arrow.names
            names = [None if at is None else header[at] for at in locate(columns, header)]
            wanted = None if columns[-1] is WHOLE_ROW else sorted({n for n in names if n is not None})
            for batch in table.iter_batches(8192, columns=wanted):
                cells: list[Iterable[Any]] = [
                    repeat(None) if name is None else _as_text(batch[name], column)
                    for name, column in zip(names, columns, strict=True)
                ]
                if wanted is None:
                    cells[-1] = _whole_rows(batch)
                yield from zip(*cells, strict=False)
    except MemoryError:  # Arrow's own is an ArrowException too
        raise
    except pa.ArrowException as error:
        raise SeedTopicError(f"it is not a readable Parquet file ({error}).") from None


def _whole_rows(batch: pa.RecordBatch) -> Iterator[dict[str, str]]:
    names = distinct_names(batch.column_names)
    texts = [_as_text(cells, Column("kept", name)) for name, cells in zip(names, batch.columns, strict=True)]
    return (dict(zip(names, row, strict=True)) for row in zip(*texts, strict=True))


def _as_text(cells: pa.Array, column: Column) -> list[str]:
    if pa.types.is_nested(cells.type):
        if not column.may_nest:
            raise SeedTopicError(f"the column {column.name!r} holds {cells.type}. Make it a string.")
        values = cells.to_pylist(maps_as_pydicts="lossy")
        return ["" if v is None else json.dumps(v, ensure_ascii=False, default=str) for v in values]
    if pa.types.is_floating(cells.type):
        return _floats_as_text(cells, column)
    if cells.type == pa.uuid():
        return ["" if cell is None else str(cell) for cell in cells.to_pylist()]
    try:
        return cells.cast(pa.large_string()).fill_null("").to_pylist()
    except pa.ArrowInvalid:
        raise SeedTopicError(f"the column {column.name!r} holds bytes that are not UTF-8 text.") from None


def _floats_as_text(cells: pa.Array, column: Column) -> list[str]:
    """pandas stores whole numbers as floats as soon as one is missing."""
    texts, first_inexact = [], 2 ** _EXACT_BITS[cells.type]
    for number, text in zip(cells.to_pylist(), cells.cast(pa.string()).to_pylist(), strict=True):
        if number is None or math.isnan(number):
            texts.append("")
        elif abs(number) < first_inexact:
            texts.append(str(int(number)) if number.is_integer() else text)
        elif column.holds_ids:
            raise column.lost_digits(text)
        else:
            texts.append(text)
    return texts
