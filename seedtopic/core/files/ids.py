"""Warn of ids that would break a join with the results."""

import re
from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seedtopic.errors import SeedTopicError, warn

_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d", re.IGNORECASE)


class IdFacts(NamedTuple):
    rows: int = 0
    missing: int = 0
    repeats: int = 0
    rounded: str | None = None
    """An id that has lost digits."""
    expected_column: str | None = None

    def plus(self, other: "IdFacts") -> "IdFacts":
        """An id that the two share is not seen as a repeat."""
        return IdFacts(
            self.rows + other.rows,
            self.missing + other.missing,
            self.repeats + other.repeats,
            self.rounded or other.rounded,
            other.expected_column,
        )

    def report(self, source: object) -> None:
        if not self.rows:
            raise SeedTopicError(f"{source} has a header but no documents.")
        if self.missing == self.rows and self.expected_column:
            warn(
                f"{source} lacks the fit's id column {self.expected_column!r}, so its rows are numbered "
                "from 1. To join the results by id, add that column or name another with --id-column."
            )
        if 0 < self.missing < self.rows:
            warn(f"{source}: {self.missing:,} rows have no id, and get their number instead.")
        if self.rounded:
            warn(f"{source}: ids such as {self.rounded} have lost digits. Export them again as text.")
        if self.repeats:
            warn(
                f"{source}: {self.repeats:,} rows repeat an earlier id. "
                "Match the results to them by position."
            )


class IdCheck:
    """Sees the ids batch by batch. It keeps only their hashes, so that a stream needs 8 bytes a row."""

    def __init__(self, rows_before: int = 0) -> None:
        self.expected_column: str | None = None
        self._hashes, self._rows_before, self._missing = array("q"), rows_before, 0
        self._rounded: str | None = None

    def filled(self, ids: Sequence[str | None]) -> list[str]:
        """A row without an id gets its number."""
        first = self._rows_before + len(self._hashes) + 1
        filled = [str(number) if id is None else id for number, id in enumerate(ids, start=first)]
        self._hashes.fromlist(list(map(hash, filled)))
        self._rounded = self._rounded or next(filter(_ROUNDED.fullmatch, filled[:100]), None)
        self._missing += ids.count(None)
        return filled

    def facts(self) -> IdFacts:
        hashes = np.frombuffer(self._hashes, np.int64)
        hashes.sort()
        repeats = int(np.count_nonzero(hashes[1:] == hashes[:-1]))
        return IdFacts(len(hashes), self._missing, repeats, self._rounded, self.expected_column)
