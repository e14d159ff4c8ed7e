"""Let the documents show which way round a table of seeds is meant."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

Topics = Mapping[str, Sequence[str]]


def fits_better(other: Topics, first: Topics, texts: Iterable[str]) -> bool:
    """Whether the texts speak for `other`, a second reading of the cells that gave `first`."""
    folded = [text.casefold() for text in texts]
    cells = {cell for name, words in first.items() for cell in (name, *words)}
    cells.update(cell for name, words in other.items() for cell in (name, *words))
    holders = {cell: _rows_with(cell, folded) for cell in cells}

    # What one reading takes for names, the other takes for seeds, and seeds must occur.
    other_is_possible = any(holders[name] for name in first if name not in other)
    first_is_possible = any(holders[name] for name in other if name not in first)
    if other_is_possible != first_is_possible:
        return other_is_possible

    def meetings_beyond_chance(topics: Topics) -> float:
        pairs = (pair for name, words in topics.items() for pair in combinations([name, *words], 2))
        sets = ((holders[a], holders[b]) for a, b in pairs)
        return sum(len(a & b) - len(a) * len(b) / len(folded) for a, b in sets)

    return first_is_possible and meetings_beyond_chance(other) > meetings_beyond_chance(first)


def _rows_with(cell: str, texts: list[str]) -> set[int]:
    word = cell.casefold().strip("*")
    return {row for row, text in enumerate(texts) if word in text}
