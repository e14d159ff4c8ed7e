"""Seed files: JSON, YAML, CSV, or lines of `topic: word, word`."""

import csv
import io
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import yaml

from seedtopic.core.files.decoding import naming, read_text
from seedtopic.core.files.delimited import numbered_rows, split_line
from seedtopic.core.files.tables import defuse
from seedtopic.core.names import name_key
from seedtopic.core.seeds import EXAMPLE, Seeds, split_seeds, without_repeats
from seedtopic.errors import SeedTopicError

_TOPIC_HEADER = re.compile(r"topics?|(topic.?)?names?|labels?|category|class|theme", re.IGNORECASE)
_WORD_HEADER = re.compile(r"(seed.?|key)?(words?|terms?)|seeds?", re.IGNORECASE)


def read_seeds(path: str | Path) -> dict[str, list[str]]:
    """Read and check a file of seeds. Its name gives the format; under any other name it is lines or JSON."""
    text = read_text(Path(path))
    suffix = Path(str(path).lower().removesuffix(".gz")).suffix
    parsers = {".json": _json, ".yaml": _yaml, ".yml": _yaml, ".csv": _table, ".tsv": _table}
    with naming(path):
        if not text.strip():
            raise SeedTopicError("the file is empty.")
        return Seeds.parse(parsers.get(suffix, _json if text.lstrip()[0] == "{" else _lines)(text)).as_typed()


def as_seeds(source: Any) -> Seeds:
    """From a mapping or a file."""
    return Seeds.parse(read_seeds(source) if isinstance(source, str | Path) else source)


def format_seeds(seeds: dict[str, list[str]], like: Path | None = None) -> str:
    """The text of a seed file, in the format that `like` has by its name, or else as JSON."""
    suffix = like.suffix.lower() if like else ".json"
    if suffix in (".yaml", ".yml"):
        return yaml.safe_dump(
            seeds, allow_unicode=True, sort_keys=False, default_flow_style=None, width=10_000
        )
    if suffix in (".csv", ".tsv"):
        buffer = io.StringIO()
        rows = [("topic", "word"), *((name, word) for name, words in seeds.items() for word in words)]
        cells = (defuse(pa.array(row)).to_pylist() for row in rows)
        csv.writer(buffer, "excel-tab" if suffix == ".tsv" else "excel", lineterminator="\n").writerows(cells)
        return buffer.getvalue()
    if suffix == ".txt":
        return "".join(f"{name}: {', '.join(words)}\n" for name, words in seeds.items())
    lines = (json.dumps({name: words}, ensure_ascii=False)[1:-1] for name, words in seeds.items())
    return "{\n  " + ",\n  ".join(lines) + "\n}\n"


def _json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=without_repeats, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise SeedTopicError(
            f"line {error.lineno} is not valid JSON ({error.msg}). Write seeds like {EXAMPLE}."
        ) from None


class _TextLoader(yaml.BaseLoader):
    """Every value stays text, so that the seeds `no` and `007` are not False and 7."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        return without_repeats((str(key), value) for key, value in self.construct_pairs(node, deep=True))


def _yaml(text: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.YAMLError as error:
        mark, reason = getattr(error, "problem_mark", None), getattr(error, "problem", "unreadable")
        raise SeedTopicError(
            f"line {mark.line + 1 if mark else 1} is not valid YAML ({reason}). Write `topic: [word, word]`, "
            "with quotes around a seed that starts with *."
        ) from None


def _lines(text: str) -> dict[str, Any]:
    pairs = []
    for number, line in enumerate(text.splitlines(), start=1):
        if line.strip() and not line.lstrip().startswith("#"):
            # A colon with a space after it comes first, so that a topic's name can hold one.
            parts = re.split(r":\s" if re.search(r":\s", line) else "[:\uff1a]", line, maxsplit=1)
            if len(parts) < 2:
                raise SeedTopicError(f"line {number} has no colon. Write `topic: word, word` on each line.")
            pairs.append((parts[0].strip(), parts[1].strip().removeprefix("[").removesuffix("]")))
    return without_repeats(pairs)


def _table(text: str) -> dict[str, list[str]]:
    """Rows of a topic and its words. A topic with one word a row may have many rows."""
    lines = list(io.StringIO(text, newline=""))
    filled = [line for line in lines if line.strip()]
    header = next(
        (line for line in filled if all(map(_has, (_TOPIC_HEADER, _WORD_HEADER), [line] * 2))), None
    )
    separator, names = split_line(header or filled[-1])
    start = lines.index(header) + 1 if header else 0
    positions = [0, 1, None]
    if header:
        patterns = (_TOPIC_HEADER, _WORD_HEADER, re.compile("weights?", re.IGNORECASE))
        positions = [
            next((at for at, n in enumerate(names) if p.fullmatch(n.strip())), None) for p in patterns
        ]
    rows = []
    for line, cells in numbered_rows(iter(lines[start:]), separator, start):
        if any(map(str.strip, cells)):
            topic, words, weight = (
                "" if at is None or at >= len(cells) else cells[at].strip().removeprefix("'")
                for at in positions
            )
            if not topic or not words or any(map(str.strip, cells[len(names) if header else 2 :])):
                raise SeedTopicError(
                    f"line {line} is not a topic and a word. Use two columns, `topic` and `word`, "
                    "with quotes around a cell that lists several words."
                )
            suffix = f"^{weight.replace(',', '.')}" if weight else ""
            rows.append((topic, [word + suffix for word in split_seeds(words)]))
    return _merged(rows)


def _has(pattern: re.Pattern[str], line: str) -> bool:
    return any(pattern.fullmatch(cell.strip(' "\r\n')) for cell in re.split(r"[,;|\t]", line))


def _merged(rows: Iterable[tuple[str, list[str]]]) -> dict[str, list[str]]:
    rows = list(rows)
    without_repeats(row for row in rows if len(row[1]) > 1)
    topics: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    for topic, words in rows:
        topics.setdefault(spellings.setdefault(name_key(topic), topic), []).extend(words)
    return topics
