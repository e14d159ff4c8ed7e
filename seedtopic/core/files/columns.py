"""Match the column names that a user asks for with those in a file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from seedtopic.core.names import name_key
from seedtopic.errors import SeedTopicError, quoted

Row = Sequence[Any]
"""Text for each column that was asked for, or None where the file lacks an optional one. See `WHOLE_ROW`."""


@dataclass(frozen=True)
class Column:
    role: str
    name: str
    required: bool = True
    has_option: bool = True
    """Whether the user can name another column, with `--ROLE-column`."""
    preferred: str | None = None
    """The name that a model's documents had. It comes before `name`, where the file has both."""

    @property
    def names(self) -> tuple[str, ...]:
        if self is WHOLE_ROW:
            return ()
        return (self.preferred, self.name) if self.preferred else (self.name,)

    @property
    def may_nest(self) -> bool:
        """Whether a cell may be a list or an object, which is then read as its JSON."""
        return self.role.startswith(("label", "kept"))

    @property
    def holds_ids(self) -> bool:
        return self.role in ("id", "source", "target")

    def matches(self, cell: str) -> bool:
        return any(_is_named(cell, name) for name in self.names)

    def position_in(self, header: Sequence[str]) -> int | None:
        """Letter case and spacing are ignored, unless only they tell two columns apart."""
        for name in self.names:
            exact = [position for position, cell in enumerate(header) if cell == name]
            found = exact or [position for position, cell in enumerate(header) if _is_named(cell, name)]
            if len(found) > 1:
                raise SeedTopicError(f"{len(found)} columns are named {name!r}. Rename all but one.")
            if found:
                return found[0]
        return None

    def missing_from(self, names: Sequence[str]) -> SeedTopicError:
        cure = (
            f"Name the right one with --{self.role}-column." if self.has_option else "Add or mend the header."
        )
        found = quoted((name for name in names if name.strip()), most=40) or "none"
        return SeedTopicError(f"there is no column {self.names[0]!r}; found {found}. {cure}")

    def lost_digits(self, number: object) -> SeedTopicError:
        return SeedTopicError(
            f"the column {self.names[0]!r} is stored as numbers, which cannot keep all digits of an id "
            f"as long as {number}. Export it again as text."
        )


WHOLE_ROW = Column("kept row", "", required=False)
"""As the last column, it asks for a dict of all of a row's cells."""


def distinct_names(header: Sequence[str]) -> list[str]:
    """A column without a name gets its number, and one with an earlier column's name gets that too."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, start=1):
        name = cell.strip() or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def _is_named(cell: str, name: str) -> bool:
    # The length comes first, since the cell may be a whole document.
    return len(cell) < len(name) + 1000 and name_key(cell).split() == name_key(name).split()


def locate(columns: Sequence[Column], header: Sequence[str]) -> list[int | None]:
    positions = [column.position_in(header) for column in columns]
    for column, position in zip(columns, positions, strict=True):
        if position is None and column.required:
            raise column.missing_from(header)
    return positions


def select(rows: Iterable[Sequence[str]], header: Sequence[str], columns: Sequence[Column]) -> Iterator[Row]:
    """The chosen cells of the rows below a header. A blank line is an empty list.

    Without ids a document is known by its position, so there an empty row keeps its place.
    """
    positions = locate(columns, header)
    by_position = any(c.role == "id" and at is None for c, at in zip(columns, positions, strict=True))
    blank = [None if at is None else "" for at in positions]
    names = distinct_names(header) if columns[-1] is WHOLE_ROW else []
    chosen, waiting = _chooser(positions), 0
    for row in rows:
        if row and (row[0].strip() or any(map(str.strip, row))):
            if waiting:
                yield from [blank] * waiting
                waiting = 0
            yield (*chosen(row)[:-1], dict(zip(names, row, strict=False))) if names else chosen(row)
        elif by_position and (row or len(header) == 1):
            waiting += 1


def _chooser(positions: list[int | None]) -> Callable[[Sequence[str]], Row]:
    """It runs for every row of a corpus, so `itemgetter` does the work."""
    if len(positions) == 1:
        return lambda row: [None if at is None else row[at] for at in positions]
    pick = itemgetter(*(-1 if at is None else at for at in positions))
    return (lambda row: pick([*row, None])) if None in positions else pick
