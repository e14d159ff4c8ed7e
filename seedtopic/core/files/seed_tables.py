"""Seeds in a table: a row for each seed or topic, or a column for each topic."""

import csv
import io
import re
from itertools import zip_longest
from typing import NamedTuple

import pyarrow as pa

from seedtopic.core.files.headers import width
from seedtopic.core.files.tables import defuse
from seedtopic.core.names import name_key
from seedtopic.core.seeds import split_seeds, without_repeats
from seedtopic.errors import SeedTopicError

Table = dict[int, list[str]]
"""The rows, by the number of their line."""
_TOPIC = re.compile(r"topics?|(topic.?)?names?|labels?|category|class|theme", re.IGNORECASE)
_SUBTOPIC = re.compile(r"sub.?(topic|category|theme)s?", re.IGNORECASE)
_WORD = re.compile(r"((seed.?|key.?)?(words?|terms?|phrases?)|seeds?).?\d*", re.IGNORECASE)
_WEIGHT = re.compile(r"weights?", re.IGNORECASE)
_NUMBER = re.compile(r"-?[\d.,]+")
_SEED_SYNTAX = re.compile(r"^[-!=#]|[*^]")


class Reading(NamedTuple):
    topics: dict[str, list[str]]
    by_column: bool


def parse_table(table: Table) -> list[Reading]:
    """One reading, or two if the cells do not show which way round they are. The likelier is first."""
    table = {line: [cell.strip().removeprefix("'") for cell in row] for line, row in table.items()}
    table = {line: row[: width(row)] for line, row in table.items() if width(row)}
    if not table:
        raise SeedTopicError("the file is empty.")
    for line, row in table.items():
        if is_header(row) and (len(table.get(line - 1, ())) < len(row) or "topic" in map(name_key, row)):
            return [_by_row({below: cells for below, cells in table.items() if below > line}, row)]
    table = _without_margins(table)
    rows = list(table.values())
    by_column = _has_topic_columns(rows)
    if by_column:
        return [_by_column(table)]
    # A number in a third cell may be a weight or a seed, so it needs a header.
    has_numbers = any(_NUMBER.fullmatch(cell) for row in rows for cell in row[2:])
    header = ["topic", *["word"] * (1 if has_numbers else max(2, *map(len, rows)) - 1)]
    if by_column is False:
        return [_by_row(table, header)]
    if has_numbers:
        return [_by_column(table)]
    both = [_by_column(table), _by_row(table, header)]
    return both if _top_looks_like_names(rows) else both[::-1]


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


def _has_topic_columns(rows: list[list[str]]) -> bool | None:
    """With no header, topics are named either along the top or down the left. None leaves it open."""
    top, left = rows[0], [row[0] for row in rows]
    top_can_be_names = all(top) and _all_differ(top) and max(map(len, rows)) == len(top)
    if len(rows) == 1 or not top_can_be_names or not _all_differ([cell for cell in left if cell]):
        return False
    if not all(left) or min(map(len, rows)) == 1:
        return all(left[: width(left)])  # a topic's column may end early, but has no gaps
    # Seeds give themselves away by their syntax.
    top_is_plain, left_is_plain = (all(map(_is_one_plain_word, cells)) for cells in (top[1:], left[1:]))
    if top_is_plain != left_is_plain:
        return top_is_plain
    lists_words = len(top) == 2 and any(len(split_seeds(row[1])) > 1 for row in rows)
    return False if lists_words else None


def _top_looks_like_names(rows: list[list[str]]) -> bool:
    """Names often have a capital. Failing that, only two cells by two are taken for two rows."""
    top_has_capital, left_has_capital = rows[0][1][0].isupper(), rows[1][0][0].isupper()
    if top_has_capital != left_has_capital:
        return top_has_capital
    return len(rows) > 2 or len(rows[0]) > 2


def _is_one_plain_word(cell: str) -> bool:
    return len(split_seeds(cell)) == 1 and not _SEED_SYNTAX.search(cell)


def _all_differ(cells: list[str]) -> bool:
    return len(set(map(name_key, cells))) == len(cells)


def _by_column(table: Table) -> Reading:
    columns = zip_longest(*table.values(), fillvalue="")
    topics = {name: [word for cell in cells for word in split_seeds(cell)] for name, *cells in columns}
    return Reading(topics, by_column=True)


def _by_row(table: Table, header: list[str]) -> Reading:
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
        topic = "/".join([topic, *filter(None, (cells[place] for place in _places(_SUBTOPIC, header)))])
        weight = next((cells[place].replace(",", ".") for place in _places(_WEIGHT, header)), "")
        rows.append((topic, [f"{word}^{weight}" if weight else word for word in words]))
    without_repeats(row for row in rows if len(row[1]) > 1)
    topics: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    for topic, words in rows:
        topics.setdefault(spellings.setdefault(name_key(topic), topic), []).extend(words)
    return Reading(topics, by_column=False)
