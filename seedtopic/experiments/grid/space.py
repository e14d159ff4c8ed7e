"""The [search] table of a grid file: what may vary, and by which score a trial is chosen."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError

from seedtopic.errors import SeedTopicError, did_you_mean
from seedtopic.experiments.grid.measures import Measures
from seedtopic.experiments.grid.settings import explained, flat, is_binding

Point = dict[str, Any]
"""A value for each dimension of the space."""
_SEARCHABLE_OPTIONS = (
    "config",
    "bindings",
    "seeds",
    "unseeded",
    "passages",
    "stem",
    "word_vectors",
    "must_links",
)
_STRICT = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class Range(BaseModel):
    """Whole numbers, if both ends are."""

    model_config = _STRICT

    low: int | float
    high: int | float
    log: bool = False

    def __contains__(self, value: object) -> bool:
        return isinstance(value, int if self.is_whole else int | float) and self.low <= value <= self.high

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)


class _Table(BaseModel):
    model_config = _STRICT

    select: str
    trials: Annotated[PositiveInt, Field(le=10_000)]
    space: Annotated[dict[str, Any], Field(min_length=1)]
    start: dict[str, Any] = {}
    random_states: Annotated[list[NonNegativeInt], Field(min_length=1)] = [0]
    dev_share: Annotated[float, Field(gt=0, lt=1)] | None = None


@dataclass(frozen=True)
class Search:
    select: str
    """The score of a trial: one that begins with `dev_`, or one on the training rows that needs no labels."""
    trials: int
    space: dict[str, Range | list[Any]]
    start: Point
    """Values for the first trial."""
    random_states: list[int]
    dev_share: float | None

    @classmethod
    def read(cls, table: Mapping[str, Any], fixed: Mapping[str, Any], measures: Measures) -> "Search":
        try:
            given = _Table(**table)
        except ValidationError as error:
            raise explained(error, list(_Table.model_fields), "[search]: ") from None
        _require_fair(given.select, measures)
        space = {name: _dimension(name, entry) for name, entry in flat(given.space).items()}
        for name, value in flat(given.start).items():
            if value not in space.get(name, ()):
                raise SeedTopicError(f"[search.start]: {name} = {value!r} is not in the space.")
        space = {name: dimension for name, dimension in space.items() if name not in fixed}
        start = {name: value for name, value in flat(given.start).items() if name in space}
        states = list(dict.fromkeys(given.random_states))
        return cls(given.select, given.trials, space, start, states, given.dev_share)

    @property
    def split(self) -> str:
        return "dev" if self.select.startswith("dev_") else "train"

    def corners(self) -> list[Point]:
        """Points that between them hold every choice and both ends of every range."""
        ends = {name: [d.low, d.high] if isinstance(d, Range) else d for name, d in self.space.items()}
        first = {name: values[0] for name, values in ends.items()} | self.start
        return [first, *(first | {name: value} for name, values in ends.items() for value in values)]


def _require_fair(select: str, measures: Measures) -> None:
    """A score that chose the settings no longer tests them."""
    score = select.removeprefix("dev_")
    metric = measures.declared.get(score)
    if select.startswith("test_") or (metric and metric.needs_truth and score == select):
        raise SeedTopicError(
            f"[search]: selecting on {select!r} would tune on the answers that the tables report. "
            f"Use 'dev_{score.removeprefix('test_')}', or a score without labels, such as 'clarity'."
        )
    if metric is None and measures.are_all_declared:
        known = [prefix + name for prefix in ("dev_", "") for name in measures.declared]
        raise SeedTopicError(
            f"[search]: no metric of this grid gives {select!r}.{did_you_mean(select, known)}"
        )


def _dimension(name: str, entry: Any) -> Range | list[Any]:
    place = f"[search.space] {name}: "
    if not is_binding(name) and name not in _SEARCHABLE_OPTIONS:
        raise SeedTopicError(
            f"{place}a search varies bindings and the options {', '.join(_SEARCHABLE_OPTIONS)}."
        )
    if isinstance(entry, list) and entry:
        return entry
    if not isinstance(entry, dict):
        raise SeedTopicError(
            f"{place}give a list of choices, or a range such as {{ low = 0.1, high = 1.0 }}."
        )
    try:
        span = Range(**entry)
    except ValidationError as error:
        raise explained(error, list(Range.model_fields), place) from None
    if span.low >= span.high or (span.log and span.low <= 0):
        raise SeedTopicError(f"{place}low must be below high, and above 0 where log is true.")
    return span
