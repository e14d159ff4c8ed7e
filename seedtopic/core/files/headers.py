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
    row, below = rows[at], [other for other in rows[at + 1 :] if other != rows[at]]
    place = next(place for place, cell in enumerate(row) if columns[0].matches(cell))
    if any(columns[0].matches(cell) for other in below for cell in other[place : place + 1]):
        return None
    above = [other for other in reversed(rows[:at]) if not (width(other) == 1 and other[0].startswith("#"))]
    # A blank row sets a title apart, unless every row has one after it.
    is_double_spaced = bool(below) and not _filled(below[0]) and not any(map(_filled, rows[1:at:2]))
    nearby = list(filter(_filled, above) if is_double_spaced else takewhile(_filled, above))
    if width(row) == 1:
        return at if len(nearby) <= 1 and all(width(title) == 1 for title in nearby) else None
    is_title = (2 * _filled(title) <= _filled(row) and width(title) < width(row) for title in nearby)
    return at if all(is_title) else None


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


def _filled(row: Cells) -> int:
    return sum(bool(cell.strip()) for cell in row)


def width(row: Cells) -> int:
    """The number of cells up to the last that is filled."""
    return max((place for place, cell in enumerate(row, start=1) if cell.strip()), default=0)
