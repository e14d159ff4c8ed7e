"""How the names of topics, labels, splits and columns are compared."""

import functools
import unicodedata
from collections.abc import Collection


@functools.lru_cache(4096)
def name_key(name: str) -> str:
    """The same for names that differ only in letter case, outer spaces or Unicode form."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def find_name(name: str, names: Collection[str]) -> str | None:
    """The name itself, or else the first that has its key."""
    return name if name in names else next((n for n in names if name_key(n) == name_key(name)), None)


def with_free_names(seeded: Collection[str], topics: int) -> list[str]:
    """The names of all `topics`, of which the first are seeded."""
    return [*seeded, *(f"unseeded-{number}" for number in range(1, topics - len(seeded) + 1))]


def with_other(named: Collection[str]) -> list[str]:
    """The last is for free topics and for none. A seeded topic may have taken its name."""
    other = "other"
    while find_name(other, named):
        other = f"({other})"
    return [*named, other]
