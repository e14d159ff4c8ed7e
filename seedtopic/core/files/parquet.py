"""Read columns from Parquet."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path

import pyarrow as pa

from seedtopic.core.files.columns import Column, Row, locate
from seedtopic.core.files.decoding import open_file
from seedtopic.errors import SeedTopicError


def read_parquet(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    import pyarrow.parquet

    try:
        with open_file(path) as file:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            header = table.schema_arrow.names
            names = [None if at is None else header[at] for at in locate(columns, header)]
            for batch in table.iter_batches(8192, columns=sorted({n for n in names if n is not None})):
                cells = (repeat(None) if name is None else _as_text(batch[name], name) for name in names)
                yield from zip(*cells, strict=False)
    except pa.ArrowException as error:
        raise SeedTopicError(f"it is not a readable Parquet file ({error}).") from None


def _as_text(cells: pa.Array, name: str) -> list[str]:
    if pa.types.is_nested(cells.type):
        raise SeedTopicError(f"the column {name!r} holds {cells.type}. Make it a string.")
    return cells.cast(pa.large_string()).fill_null("").to_pylist()
