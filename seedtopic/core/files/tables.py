"""Write a table, piece by piece, as CSV, Parquet or JSON Lines."""

import csv
import json
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from seedtopic.errors import SeedTopicError

_FORMULA = r"^(?:[\t\r]|\s*[=+\-@])"
_PLAIN_NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"


def write_csv(tables: Iterable[pa.Table], path: Path) -> None:
    """UTF-8, with an apostrophe before any cell that a spreadsheet would run as a formula."""
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, table in enumerate(tables):
            if number == 0:
                csv.writer(file, lineterminator="\n").writerow(
                    defuse(pa.array(table.column_names)).to_pylist()
                )
                file.flush()
            columns = [defuse(cells) if cells.type == pa.string() else cells for cells in table.columns]
            options = pyarrow.csv.WriteOptions(include_header=False)
            pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), file.buffer, options)


def defuse(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    risky = pc.and_not(
        pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _PLAIN_NUMBER)
    )
    return pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)


def _write_parquet(tables: Iterable[pa.Table], path: Path) -> None:
    import pyarrow.parquet

    tables = iter(tables)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _write_json_lines(tables: Iterable[pa.Table], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for table in tables:
            for batch in table.to_batches(max_chunksize=10_000):
                file.writelines(json.dumps(row) + "\n" for row in batch.to_pylist())


_WRITERS = {".csv": write_csv, ".parquet": _write_parquet, ".jsonl": _write_json_lines}


def writer_for(path: Path) -> Callable[[Iterable[pa.Table], Path], None]:
    if path.suffix.lower() not in _WRITERS:
        raise SeedTopicError(f"Cannot tell what format to write to {path}. End it in {', '.join(_WRITERS)}.")
    return _WRITERS[path.suffix.lower()]
