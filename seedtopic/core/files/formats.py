"""Read rows from a file, standard input, a folder or a pattern."""

import re
import stat
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from seedtopic.core.files.columns import Column, Row, select
from seedtopic.core.files.decoding import ending, naming, open_file, rereadable
from seedtopic.core.files.delimited import checked_separator
from seedtopic.core.files.extraction import Extractor, is_document
from seedtopic.core.files.folders import files_in, is_collection
from seedtopic.core.files.table_files import FORMATS, TABLE_ENDINGS, TableReader
from seedtopic.errors import SeedTopicError, quoted, warn

# What programs and people leave beside the shards of a table.
_BESIDE_SHARDS = re.compile(r"_.*|(readme|licen[cs]e|manifest)(\.\w+)?|.*\.crc", re.IGNORECASE)


def read_rows(
    path: Path,
    columns: Sequence[Column],
    *,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    leave_out: Collection[Path] = (),
) -> Iterator[Row]:
    """Stream the chosen columns. `-` is standard input. In a folder, the files `leave_out` are not read."""
    name = "standard input" if str(path) == "-" else path
    with naming(name):
        reader = _reader(columns, format, encoding, sheet, separator)
        if not is_collection(path):
            with rereadable(path) as file:
                yield from reader.rows(file, name)
            return
        root, files = files_in(path, leave_out)
        if shards := _choose_shards(root, files, reader):
            yield from _shard_rows(root, shards, reader)
        else:
            yield from select(_document_rows(root, files, encoding), ["id", "text", "folder"], columns)


FILE_OPTIONS = tuple(read_rows.__kwdefaults__ or ())


def shards_of(
    path: Path, columns: Sequence[Column], *, leave_out: Collection[Path] = (), **options: str | None
) -> tuple[Path, list[Path]]:
    """A folder, and the paths from there to the tables that `read_rows` would read. A file is one shard."""
    with naming(path):
        reader = _reader(columns, **options)
        if is_collection(path):
            root, files = files_in(path, leave_out)
            if shards := _choose_shards(root, files, reader):
                return root, [shard for shard in shards if _has_content(root / shard)]
        elif str(path) != "-" and stat.S_ISREG(path.stat().st_mode):
            return path.parent, [Path(path.name)]
        raise SeedTopicError("a cluster reads only tables that lie in files. Leave out --cluster.")


def _reader(
    columns: Sequence[Column],
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    separator: str | None = None,
) -> TableReader:
    if format is not None and format not in FORMATS:
        raise SeedTopicError(f"there is no format {format!r}. Use one of: {', '.join(FORMATS)}.")
    if separator is not None:
        format, separator = format or "csv", checked_separator(separator)
    return TableReader(columns, format, encoding, sheet, separator)


def _choose_shards(root: Path, files: list[Path], reader: TableReader) -> list[Path]:
    """The files that make up one table, or none if each file is a document."""
    files = [file for file in files if not any(map(_BESIDE_SHARDS.fullmatch, file.parts))]
    tables = [file for file in files if ending(file) in TABLE_ENDINGS]
    documents = list(filter(is_document, files))
    if reader.format:
        tables = [file for file in tables if TABLE_ENDINGS[ending(file)] == reader.format] or files
    elif documents and (len(tables) > len(documents) or any(reader.can_read(root / t) for t in tables)):
        raise SeedTopicError(
            f"it holds both tables ({quoted(map(str, tables), most=2)}) and documents "
            f"({quoted(map(str, documents), most=2)}). Choose with a pattern in quotes, such as "
            f"'{root / '*'}{tables[0].suffix}'."
        )
    elif documents:
        return []
    if tables:
        _warn_of_others(root, files, tables)
    return sorted(tables, key=_in_number_order)


def _shard_rows(root: Path, shards: list[Path], reader: TableReader) -> Iterator[Row]:
    for shard in shards:
        with naming(shard):
            if _has_content(root / shard):
                yield from reader.rows(root / shard)


def _has_content(shard: Path) -> bool:
    """A worker that had no rows leaves an empty file."""
    with open_file(shard) as file:
        return bool(file.read(1))


def _document_rows(root: Path, files: list[Path], encoding: str | None) -> Iterator[list[str]]:
    """Each file's path, text and folder."""
    documents = [f for f in files if is_document(f) and f.name != "_SUCCESS" and (root / f).is_file()]
    if not documents:
        raise SeedTopicError(f"it holds no documents or tables, only {quoted(map(str, files))}.")
    _warn_of_others(root, files, documents)
    extractor, scans = Extractor(encoding), []
    for file in documents:
        with naming(file):
            text = extractor.text_of(root / file)
        if ending(file) == ".pdf" and not text.strip():
            scans.append(str(file))
        yield [file.as_posix(), text, file.parent.name]
    if scans:
        warn(f"{root}: {len(scans):,} PDF files hold no text, and may need OCR: {quoted(scans)}.")


def _warn_of_others(root: Path, files: list[Path], chosen: list[Path]) -> None:
    if others := [file.as_posix() for file in sorted(set(files) - set(chosen))]:
        warn(f"{root}: {len(others):,} files are of another kind, and are left out: {quoted(others)}.")


def _in_number_order(path: Path) -> str:
    """So that `part-2` comes before `part-10`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.as_posix())
