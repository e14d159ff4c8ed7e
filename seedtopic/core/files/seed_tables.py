"""Seeds in a table: a row for each seed or topic, or a column for each topic."""

import csv
import io
import logging
import re
from itertools import zip_longest

import pyarrow as pa

from seedtopic.core.files.headers import width
from seedtopic.core.files.tables import defuse
from seedtopic.core.names import name_key
from seedtopic.core.seeds import split_seeds, without_repeats
from seedtopic.errors import SeedTopicError, quoted

logger = logging.getLogger(__name__)
Table = dict[int, list[str]]
"""The rows, by the number of their line."""
_TOPIC = re.compile(r"topics?|(topic.?)?names?|labels?|category|class|theme", re.IGNORECASE)
_WORD = re.compile(r"((seed.?|key.?)?(words?|terms?|phrases?)|seeds?).?\d*", re.IGNORECASE)
_WEIGHT = re.compile(r"weights?", re.IGNORECASE)
_SEED_SYNTAX = re.compile(r"^[-!=#]|[*^]")


def parse_table(table: Table) -> tuple[dict[str, list[str]], bool]:
    """The topics, and whether each has a column."""
    table = {line: [cell.strip().removeprefix("'") for cell in row] for line, row in table.items()}
    table = {line: row[: width(row)] for line, row in table.items() if width(row)}
    if not table:
        raise SeedTopicError("the file is empty.")
    for line, row in table.items():
        if is_header(row):
            return _by_row({below: cells for below, cells in table.items() if below > line}, row), False
    table = _without_margins(table)
    if _has_topic_columns(list(table.values())):
        return _by_column(table), True
    return _by_row(table, ["topic", "word"]), False


def is_header(row: list[str]) -> bool:
    return bool(_places(_TOPIC, row) and _places(_WORD, row))


def format_table(seeds: dict[str, list[str]], separator: str, by_column: bool) -> str:
    if by_column:
        rows = [tuple(seeds), *zip_longest(*seeds.values(), fillvalue="")]
    else:
        rows = [("topic", "word"), *((name, word) for name, words in seeds.items() for word in words)]
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, lineterminator="\n")
    writer.writerows(defuse(pa.array(row)).to_pylist() for row in rows)
    return buffer.getvalue()


def _places(name: re.Pattern[str], header: list[str]) -> list[int]:
    return [place for place, cell in enumerate(header) if name.fullmatch(cell.strip())]


def _without_margins(table: Table) -> Table:
    """Without empty columns at the left, and without a title: lone cells above the first fuller row."""
    first = next((line for line, row in table.items() if sum(map(bool, row)) > 1), 0)
    table = {line: row for line, row in table.items() if line >= first}
    margin = min(next(place for place, cell in enumerate(row) if cell) for row in table.values())
    return {line: row[margin:] for line, row in table.items()}


def _has_topic_columns(rows: list[list[str]]) -> bool:
    """With no header, topics are named either along the top or down the left."""
    top, left = rows[0], [row[0] for row in rows]
    top_can_be_names = all(top) and _all_differ(top) and max(map(len, rows)) == len(top)
    if len(rows) == 1 or not top_can_be_names or not _all_differ([cell for cell in left if cell]):
        return False
    if not all(left) or min(map(len, rows)) == 1:
        return True
    # Seeds give themselves away by their syntax, and names often by a capital.
    for looks_like_a_name in (_is_one_plain_word, lambda cell: cell[0].isupper()):
        top_does, left_does = (all(map(looks_like_a_name, cells)) for cells in (top[1:], left[1:]))
        if top_does != left_does:
            return top_does
    lists_words = any(len(split_seeds(row[-1])) > 1 for row in rows)
    by_column = len(top) > 2 or (len(rows) > 2 and not lists_words)
    logger.warning(
        "The seed table has no header, and is read as the topics %s. If that is wrong, give it the two "
        "columns `topic` and `word`, under those names.",
        quoted(top if by_column else left),
    )
    return by_column


def _is_one_plain_word(cell: str) -> bool:
    return len(split_seeds(cell)) == 1 and not _SEED_SYNTAX.search(cell)


def _all_differ(cells: list[str]) -> bool:
    return len(set(map(name_key, cells))) == len(cells)


def _by_column(table: Table) -> dict[str, list[str]]:
    columns = zip_longest(*table.values(), fillvalue="")
    return {name: [word for cell in cells for word in split_seeds(cell)] for name, *cells in columns}


def _by_row(table: Table, header: list[str]) -> dict[str, list[str]]:
    """A topic with one word a row may have many rows."""
    rows = []
    for line, row in table.items():
        cells = row + [""] * len(header)
        topic = cells[_places(_TOPIC, header)[0]]
        words = [word for place in _places(_WORD, header) for word in split_seeds(cells[place])]
        if not topic or not words or len(row) > len(header):
            raise SeedTopicError(
                f"line {line} is not a topic and a word. Use two columns, `topic` and `word`, with quotes "
                "around a cell that lists several words, or else a column for each topic."
            )
        weight = next((cells[place].replace(",", ".") for place in _places(_WEIGHT, header)), "")
        rows.append((topic, [f"{word}^{weight}" if weight else word for word in words]))
    without_repeats(row for row in rows if len(row[1]) > 1)
    topics: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    for topic, words in rows:
        topics.setdefault(spellings.setdefault(name_key(topic), topic), []).extend(words)
    return topics
