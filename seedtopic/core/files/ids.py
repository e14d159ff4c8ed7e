"""Warn of ids that would break a join with the results."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from seedtopic.errors import warn

_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d", re.IGNORECASE)


class IdCheck:
    """Sees the ids batch by batch. It keeps only their hashes, so that a stream needs 8 bytes a row."""

    def __init__(self) -> None:
        self._hashes: list[NDArray[np.int64]] = []
        self.rows = self._missing = 0
        self._rounded: str | None = None

    def filled(self, ids: Sequence[str | None]) -> list[str]:
        """A row without an id gets its number."""
        filled = [str(number) if id is None else id for number, id in enumerate(ids, start=self.rows + 1)]
        self._hashes.append(np.fromiter(map(hash, filled), np.int64, len(filled)))
        self._rounded = self._rounded or next(filter(_ROUNDED.fullmatch, filled[:100]), None)
        self.rows += len(ids)
        self._missing += ids.count(None)
        return filled

    def report(self, source: object, expected_column: str | None) -> None:
        if self._missing == self.rows and expected_column:
            warn(
                f"{source} lacks the fit's id column {expected_column!r}, so its rows are numbered from 1. "
                "To join the results by id, add that column or name another with --id-column."
            )
        if 0 < self._missing < self.rows:
            warn(f"{source}: {self._missing:,} rows have no id, and get their number instead.")
        if self._rounded:
            warn(f"{source}: ids such as {self._rounded} have lost digits. Export them again as text.")
        hashes = np.sort(np.concatenate(self._hashes))
        if repeats := np.count_nonzero(hashes[1:] == hashes[:-1]):
            warn(f"{source}: {repeats:,} rows repeat an earlier id. Match the results to them by position.")
