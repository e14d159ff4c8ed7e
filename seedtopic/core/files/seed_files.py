"""Seed files: JSON, YAML, a table, or lines of `topic: word, word`."""

import functools
import io
import json
import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from seedtopic.core.files import delimited
from seedtopic.core.files.decoding import ending, naming, read_text
from seedtopic.core.files.seed_orientation import fits_better
from seedtopic.core.files.seed_tables import Table, format_table, is_header, parse_table
from seedtopic.core.files.seed_yaml import format_yaml, parse_yaml
from seedtopic.core.files.spreadsheets import open_workbook
from seedtopic.core.files.table_files import TABLE_ENDINGS
from seedtopic.core.seeds import EXAMPLE, Seeds, without_repeats
from seedtopic.core.text.inputs import Input
from seedtopic.errors import SeedTopicError, quoted

logger = logging.getLogger(__name__)
_SAMPLED_DOCUMENTS = 5000
Topics = dict[str, list[str]]
Formatter = Callable[[Topics], str]
# A line that ends at its colon, with an indented line or a list's item below it.
_YAML_BLOCK = re.compile(r"^[^#\r\n]+:\s*[\r\n](?:[ \t]+\S|- )", re.MULTILINE)


class SeedFile(NamedTuple):
    topics: Topics
    format: Formatter
    """Gives the text of a file like this one, for other seeds. A workbook's is CSV."""
    otherwise: "SeedFile | None" = None
    """The second reading of a table that has no header."""

    def settled(self, documents: Input | None) -> "SeedFile":
        """Of two readings, the one that suits the documents."""
        if self.otherwise is None:
            return self
        size = len(documents or ())
        texts = map(documents.text, range(0, size, 1 + size // _SAMPLED_DOCUMENTS)) if documents else ()
        chosen = self.otherwise if fits_better(self.otherwise.topics, self.topics, texts) else self
        logger.warning(
            "The seed table has no header, and is read as the topics %s. If that is wrong, give it the two "
            "columns `topic` and `word`, under those names.",
            quoted(chosen.topics),
        )
        return chosen._replace(otherwise=None)


def read_seed_file(path: Path) -> SeedFile:
    is_workbook = TABLE_ENDINGS.get(ending(path)) == "xlsx"
    text = "" if is_workbook else read_text(path)
    with naming(path):
        found = _from_workbook(path) if is_workbook else _from_text(text, ending(path))
        return found._replace(topics=Seeds.parse(found.topics).as_typed())


def read_seeds(path: str | Path, documents: Input | None = None) -> Topics:
    """Read and check a file of seeds."""
    return read_seed_file(Path(path)).settled(documents).topics


def as_seeds(source: Any, documents: Input | None = None) -> Seeds:
    """From a mapping or a file."""
    return Seeds.parse(read_seeds(source, documents) if isinstance(source, str | Path) else source)


def format_json(seeds: Topics) -> str:
    lines = (json.dumps({name: words}, ensure_ascii=False)[1:-1] for name, words in seeds.items())
    return "{\n  " + ",\n  ".join(lines) + "\n}\n"


def _from_text(text: str, ending: str) -> SeedFile:
    """The name gives the format. Under an unknown ending, the content does."""
    if not text.strip():
        raise SeedTopicError("the file is empty.")
    if ending in (".csv", ".tsv"):
        return _from_delimited(text)
    if ending in (".yaml", ".yml"):
        return SeedFile(parse_yaml(text), format_yaml)
    if ending == ".json" or text.lstrip().startswith("{"):
        return SeedFile(_parse_json(text), format_json)
    if _YAML_BLOCK.search(text):
        return SeedFile(parse_yaml(text), format_yaml)
    if "\t" in text and not re.search("[:\uff1a]", text):
        return _from_delimited(text)
    return SeedFile(_parse_lines(text), _format_lines)


def _from_delimited(text: str) -> SeedFile:
    lines = list(io.StringIO(text, newline=""))
    if announced := re.fullmatch(r"sep=(.)\s*", lines[0]):  # Excel's way to name the separator
        lines[0] = "\n"
    with_header = (
        separator
        for separator in delimited.SEPARATORS
        if any(is_header(row) for _, row in delimited.first_rows(lines, separator))
    )
    # Commas also part the words inside a cell, so a separator that is on every line comes first.
    on_every_line = (s for s in "\t;" if all(s in line for line in lines if line.strip()))
    separator = (
        (announced and announced[1])
        or next(with_header, None)
        or next(on_every_line, None)
        or delimited.detect_separator(lines)
    )
    return _from_table(dict(delimited.numbered_rows(iter(lines), separator)), separator)


def _from_workbook(path: Path) -> SeedFile:
    sheets = {name: rows for name, rows in open_workbook(path)[1].items() if rows}
    if len(sheets) > 1:
        raise SeedTopicError(f"it has the sheets {quoted(sheets)}. Save the seeds in a file of their own.")
    return _from_table(dict(enumerate(next(iter(sheets.values()), []), start=1)), ",")


def _from_table(table: Table, separator: str) -> SeedFile:
    first, *others = (
        SeedFile(topics, functools.partial(format_table, separator=separator, by_column=by_column))
        for topics, by_column in parse_table(table)
    )
    return first._replace(otherwise=next(iter(others), None))


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=without_repeats, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise SeedTopicError(
            f"line {error.lineno} is not valid JSON ({error.msg}). Write seeds like {EXAMPLE}."
        ) from None


def _parse_lines(text: str) -> dict[str, Any]:
    pairs = []
    for number, line in enumerate(text.splitlines(), start=1):
        if line.strip() and not line.lstrip().startswith("#"):
            # A colon with a space after it comes first, so that a topic's name can hold one.
            parts = re.split(r":\s" if re.search(r":\s", line) else "[:\uff1a]", line, maxsplit=1)
            if len(parts) < 2:
                raise SeedTopicError(f"line {number} has no colon. Write `topic: word, word` on each line.")
            words = parts[1].partition(" # ")[0]
            pairs.append((parts[0].strip(), words.strip().removeprefix("[").removesuffix("]")))
    return without_repeats(pairs)


def _format_lines(seeds: Topics) -> str:
    return "".join(f"{name}: {', '.join(words)}\n" for name, words in seeds.items())
