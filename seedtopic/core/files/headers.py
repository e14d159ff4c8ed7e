"""Tell a table's header from the title above it and the data below it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, filterfalse, islice, takewhile

from seedtopic.core.files.columns import Column
from seedtopic.core.names import name_key
from seedtopic.errors import SeedTopicError

MOST_TITLE_ROWS = 30
_LONGEST_NAME = 120
Cells = Sequence[str]
# Below its header, Qualtrics writes a row of labels and a row of import ids, and SurveyMonkey answer types.
_SURVEY_LABELS = {"responseid": "Response ID", "startdate": "Start Date", "v1": "ResponseID"}
_SURVEY_MARKS = ('{"ImportId":', "Open-Ended Response")


def find_header(rows: Sequence[Cells], columns: Sequence[Column]) -> int | None:
    """The position of the first row that names the first of `columns`, unless that row is data."""
    at = _first_row_with(columns[0], rows)
    if at is None or _names_another(rows[at], columns) or not any(map(_filled, rows[:at])):
        return at
    if _recurs_below(rows, at, columns[0]) or not _is_title(_rows_just_above(rows, at), rows[at]):
        return None
    return at


def no_header(rows: Sequence[Cells], column: Column) -> SeedTopicError:
    """It lists the names in the row that looks most like a header."""
    at = _first_row_with(column, rows)
    error = column.missing_from(likely_header(rows[:at]))
    if at is None:
        return error
    return SeedTopicError(f"{error} If row {at + 1} is the header, delete the rows above it.")


def likely_header(rows: Iterable[Cells]) -> Cells:
    """Of a file's first rows, the fullest one that holds names and not prose."""

    def fullness(row: Cells) -> int:
        return _filled(row) if all(len(cell) <= _LONGEST_NAME for cell in row) else 0

    return max(islice(filter(_filled, rows), 3), key=fullness, default=[])


def data_rows(rows: Iterator[Cells], header: Cells) -> Iterator[Cells]:
    """Leave out a survey's further header rows, and the header again where files were joined."""
    first = list(islice(rows, 2))
    headers = max((count for count, row in enumerate(first, 1) if _is_survey_header(row, header)), default=0)
    rows = chain(first[headers:], rows)
    if len(header) == 1:
        return rows
    with_mark = ["\ufeff" + header[0], *header[1:]]
    return filterfalse([header, with_mark].__contains__, rows)


def _is_survey_header(row: Cells, header: Cells) -> bool:
    return any(
        cell.startswith(_SURVEY_MARKS) or cell == _SURVEY_LABELS.get(name_key(name))
        for name, cell in zip(header, row, strict=False)
    )


def _first_row_with(column: Column, rows: Sequence[Cells]) -> int | None:
    return next((at for at, row in enumerate(rows[:MOST_TITLE_ROWS]) if any(map(column.matches, row))), None)


def _names_another(row: Cells, columns: Sequence[Column]) -> bool:
    others = [cell for cell in row if not columns[0].matches(cell)]
    return any(column.matches(cell) for column in columns[1:] for cell in others)


def _recurs_below(rows: Sequence[Cells], at: int, column: Column) -> bool:
    """A value recurs in its column, and a name does not."""
    place = next(place for place, cell in enumerate(rows[at]) if column.matches(cell))
    below = (row for row in rows[at + 1 :] if row != rows[at] and len(row) > place)
    return any(column.matches(row[place]) for row in below)


def _rows_just_above(rows: Sequence[Cells], at: int) -> list[Cells]:
    """Up to the nearest blank row, unless every row has one after it. Comments do not count."""
    above = [row for row in reversed(rows[:at]) if not (width(row) == 1 and row[0].startswith("#"))]
    is_double_spaced = not any(map(_filled, rows[1 : at + 2 : 2])) and at % 2 == 0
    return list(filter(_filled, above) if is_double_spaced else takewhile(_filled, above))


def _is_title(rows: list[Cells], header: Cells) -> bool:
    """A title is narrower and emptier than the header. Above a single column, it is a single row."""
    if width(header) == 1:
        return len(rows) <= 1 and all(width(row) == 1 for row in rows)
    return all(width(row) < width(header) and 2 * _filled(row) <= _filled(header) for row in rows)


def _filled(row: Cells) -> int:
    return sum(bool(cell.strip()) for cell in row)


def width(row: Cells) -> int:
    """The number of cells up to the last that is filled."""
    return max((place for place, cell in enumerate(row, start=1) if cell.strip()), default=0)
