"""Match the column names that a user asks for with those in a file."""

from collections.abc import Sequence
from dataclasses import dataclass

from seedtopic.errors import SeedTopicError, quoted

Cells = dict[str, list[str]]
"""The cells of each column that was found, by the column's role."""


@dataclass(frozen=True)
class Column:
    role: str
    name: str
    required: bool = True

    def matches(self, name: str) -> bool:
        return name.strip().casefold() == self.name.strip().casefold()

    def position_in(self, names: Sequence[str]) -> int | None:
        """Letter case and outer spaces are ignored, unless only they tell two columns apart."""
        exact = [position for position, name in enumerate(names) if name == self.name]
        found = exact or [position for position, name in enumerate(names) if self.matches(name)]
        if len(found) > 1:
            raise SeedTopicError(f"{len(found)} columns are named {self.name!r}. Rename all but one.")
        return found[0] if found else None

    def missing_from(self, names: Sequence[str]) -> SeedTopicError:
        return SeedTopicError(
            f"there is no column {self.name!r}; found {quoted(names) or 'none'}. "
            f"Name the right one with --{self.role}-column."
        )
