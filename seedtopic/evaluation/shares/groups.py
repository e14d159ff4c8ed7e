"""Put documents into groups, by a column or by the period of a date."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from seedtopic.core.dataset import Dataset
from seedtopic.core.names import name_key
from seedtopic.core.text.inputs import one_each
from seedtopic.errors import SeedTopicError
from seedtopic.evaluation.shares.dates import PERIODS, periods_of

ALL, BLANK = "all", "(blank)"
DATE_COLUMN = "date"


@dataclass(frozen=True, eq=False)
class Groups:
    names: list[str]
    """In order of time, number or alphabet. Documents without a value come last."""
    of_documents: NDArray[np.intp]
    places: list[date] | list[float] | None = None
    """Where each group but the blank one lies on an axis, if they are periods or numbers."""

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.of_documents, minlength=len(self.names))

    @classmethod
    def of(
        cls, dataset: Dataset, by: Any = None, every: str | None = None, date_format: str | None = None
    ) -> "Groups":
        """`by` names a column of the dataset, or has a value for each document."""
        if date_format is not None and every is None:
            raise SeedTopicError("A date format needs a period: add --every (in Python, every=).")
        if every not in (None, *PERIODS):
            raise SeedTopicError(f"every must be one of {', '.join(PERIODS)}, not {every!r}.")
        if not len(dataset):
            raise SeedTopicError("There are no documents to take shares of.")
        if by is None and every is None:
            return cls([ALL], np.zeros(len(dataset), np.intp))
        by = DATE_COLUMN if by is None else by
        cells = dataset.column(by) if isinstance(by, str) else one_each("groups", by, len(dataset))
        texts = list(map(_as_text, cells))
        distinct = Counter(texts)
        if every is None:
            spellings = _usual_spellings(distinct)
            values = [name for name in dict.fromkeys(spellings.values()) if name]
            return cls._by_value([spellings[text] for text in texts], values)
        try:
            starts = periods_of(distinct, every, date_format)
        except SeedTopicError as error:
            place = f"column {by!r}" if isinstance(by, str) else "dates"
            raise SeedTopicError(f"In the {place}, {error}") from None
        names = {day: day.strftime(PERIODS[every]) for day in sorted(set(filter(None, starts.values())))}
        named = {text: names[day] if day else "" for text, day in starts.items()}
        return cls._in_order([named[text] for text in texts], list(names.values()), list(names))

    @classmethod
    def _by_value(cls, texts: list[str], names: list[str]) -> "Groups":
        if names and all(map(_is_number, names)):
            names = sorted(names, key=float)
            return cls._in_order(texts, names, list(map(float, names)))
        return cls._in_order(texts, sorted(names, key=lambda name: (name.casefold(), name)), None)

    @classmethod
    def _in_order(
        cls, texts: list[str], names: list[str], places: list[date] | list[float] | None
    ) -> "Groups":
        if "" in texts and BLANK not in names:
            names = [*names, BLANK]
        numbers = {name: number for number, name in enumerate(names)}
        return cls(names, np.array([numbers[text or BLANK] for text in texts], np.intp), places)


def _usual_spellings(times: Counter[str]) -> dict[str, str]:
    """For each text, the commonest of those that differ from it only in letter case or spacing."""
    keys = {text: " ".join(name_key(text).split()) for text in times}
    usual: dict[str, str] = {}
    for text in sorted(times, key=lambda text: (-times[text], text)):
        usual.setdefault(keys[text], text)
    return {text: usual[key] for text, key in keys.items()}


def _as_text(cell: Any) -> str:
    """pandas turns whole numbers into floats as soon as one is missing."""
    if isinstance(cell, str):
        return cell.strip()
    if pd.isna(cell) is True:
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
