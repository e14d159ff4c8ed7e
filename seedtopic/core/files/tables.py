"""Write a table, piece by piece, as CSV, Parquet, JSON Lines or a workbook."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from seedtopic.core.files.publishing import publishing
from seedtopic.core.files.workbook_writer import write_workbook
from seedtopic.errors import SeedTopicError, quoted

_TEXT = (pa.string(), pa.large_string())
_FORMULA = r"^(?:[\t\r]|\s*[=+\-@])"
_PLAIN_NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"


def with_one_header(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """A file that is written piece by piece cannot take a column that turns up late."""
    names: list[str] = []
    for table in tables:
        names = names or table.column_names
        if late := [name for name in table.column_names if name not in names]:
            raise SeedTopicError(
                f"The columns {quoted(late)} first appear far down in the documents. "
                "Name the columns to keep, in place of all."
            )
        yield table


def write_csv(tables: Iterable[pa.Table], path: Path) -> None:
    """UTF-8, with an apostrophe before any cell that a spreadsheet would run as a formula."""
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, table in enumerate(tables):
            if number == 0:
                csv.writer(file, lineterminator="\n").writerow(
                    defuse(pa.array(table.column_names)).to_pylist()
                )
                file.flush()
            columns = [defuse(cells) if cells.type in _TEXT else cells for cells in table.columns]
            options = pyarrow.csv.WriteOptions(include_header=False)
            pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), file.buffer, options)


def defuse(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    risky = pc.match_substring_regex(cells, _FORMULA)
    if not pc.any(risky).as_py():
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, _PLAIN_NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def write_parquet(
    tables: Iterable[pa.Table], path: Path, footer: Callable[[], dict[str, str]] = dict
) -> None:
    """`footer` gives further metadata, once all tables have passed."""
    import pyarrow.parquet

    tables = iter(tables)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
        writer.add_key_value_metadata(footer())


def _write_json_lines(tables: Iterable[pa.Table], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for table in tables:
            for batch in table.to_batches(max_chunksize=10_000):
                file.writelines(json.dumps(row, default=str) + "\n" for row in batch.to_pylist())


_WRITERS: dict[str, Callable[[Iterable[pa.Table], Path], None]] = {
    ".csv": write_csv,
    ".parquet": write_parquet,
    ".jsonl": _write_json_lines,
    ".xlsx": write_workbook,
}


def writer_for(path: Path) -> Callable[[Iterable[pa.Table], Path], None]:
    if path.suffix.lower() not in _WRITERS:
        raise SeedTopicError(f"Cannot tell what format to write to {path}. End it in {', '.join(_WRITERS)}.")
    return _WRITERS[path.suffix.lower()]


def write_table(table: pa.Table, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a table of results as `seedtopic predict` does, in the format that the file's ending names."""
    write_tables([pa.table(table)], Path(path), overwrite=overwrite)


def write_tables(tables: Iterable[pa.Table], path: Path, *, overwrite: bool) -> None:
    write = writer_for(path)
    with publishing(path.parent, [path.name], overwrite=overwrite) as staging:
        write(tables, staging / path.name)
