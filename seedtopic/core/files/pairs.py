"""Read links between documents, and must-links between words."""

import math
from os import PathLike
from pathlib import Path

from seedtopic.core.files.columns import Column
from seedtopic.core.files.formats import read_rows
from seedtopic.errors import SeedTopicError


def read_links(path: str | PathLike[str]) -> list[tuple[str, str]]:
    """The columns `source` and `target`."""
    rows = read_rows(Path(path), [Column(name, name, has_option=False) for name in ("source", "target")])
    return [((source or "").strip(), (target or "").strip()) for source, target in rows]


def read_must_links(path: str | PathLike[str]) -> list[tuple[str, str, float]]:
    """The columns `a` and `b`, and `threshold`: the highest at which the pair holds, if the file says."""
    columns = [Column(name, name, name != "threshold", has_option=False) for name in ("a", "b", "threshold")]
    pairs = []
    for a, b, threshold in read_rows(Path(path), columns):
        try:
            highest = float(threshold.replace(",", ".")) if threshold and threshold.strip() else math.inf
        except ValueError:
            highest = math.nan
        if math.isnan(highest):
            raise SeedTopicError(f"{path}: the threshold {threshold!r} of {a!r} and {b!r} is not a number.")
        pairs.append(((a or "").strip(), (b or "").strip(), highest))
    return pairs
