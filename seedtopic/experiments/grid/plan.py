"""Read a grid file, and list its cells."""

import math
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError

from seedtopic.core.files.decoding import naming, read_text
from seedtopic.errors import SeedTopicError, did_you_mean, quoted
from seedtopic.experiments.recipes import find, shipped, shipped_configs

MOST_CELLS = 10_000
_PATHS = ("documents", "seeds", "links", "must_links", "word_vectors", "config")
_DEFAULT_REPORT = ("f1_macro", "test_f1_macro", "npmi", "perplexity", "clarity", "seconds")


class Options(BaseModel):
    """One cell's settings: the options of `fit`, and those of the studies."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    documents: str | None = None
    text_column: str = "text"
    id_column: str | None = None
    label_column: str | None = None
    split_column: str | None = None
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = None
    seeds: str | None = None
    links: str | None = None
    must_links: str | None = None
    word_vectors: str | None = None
    config: str = "default"
    bindings: list[str] = []
    unseeded: NonNegativeInt | Literal["auto"] | None = None
    language: str = "auto"
    stem: bool = False
    random_state: NonNegativeInt = 0
    device: str | None = None
    threads: PositiveInt | None = None
    seeded_topics: PositiveInt | None = None
    """Only the first topics keep their seeds, and the others become free."""
    wrong_seeds: NonNegativeInt = 0
    """Each topic gets this many seeds of other topics."""
    skip_unusable_topics: bool = False
    held_out_links: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share of the links that the fit does not see, and that the link metrics then use."""


@dataclass(frozen=True)
class Cell:
    labels: dict[str, str]
    """Its variant, and its value on each axis but `random_state`."""
    options: Options

    @property
    def setting(self) -> str:
        """What it shares with the cells that differ from it only by random state."""
        return (
            ", ".join(v if k in ("variant", "config") else f"{k}={v}" for k, v in self.labels.items())
            or "all"
        )

    @property
    def name(self) -> str:
        return f"{self.setting}, random state {self.options.random_state}"


@dataclass(frozen=True)
class Plan:
    name: str
    cells: list[Cell]
    report: Sequence[str]
    published: dict[str, dict[str, dict[str, float]]]
    """By the name of the seed file, then by variant, then by metric."""


def shipped_grids() -> dict[str, Path]:
    return shipped("grids", ".toml")


def read_plan(
    grid: str | Path, fixed: Mapping[str, Any], repeats: int | None = None, variants: Sequence[str] = ()
) -> Plan:
    """`fixed` options replace the file's own and its axes of that name. A variant has the last word."""
    file = find("grid", grid, shipped_grids())
    text = read_text(file)
    with naming(file):
        try:
            table = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise SeedTopicError(f"it is not valid TOML: {error}.") from None
        report, published = table.pop("report", _DEFAULT_REPORT), _section(table, "published")
        axes = {name: values for name, values in _flat(_section(table, "axes")).items() if name not in fixed}
        axes |= {"random_state": list(range(repeats))} if repeats else {}
        chosen = _choose(_section(table, "variants"), variants)
        base = _merge(_settings(table, file.parent), {k: v for k, v in fixed.items() if k != "bindings"})
        cells = list(_cells(base, axes, chosen, file.parent, list(fixed.get("bindings", ()))))
        return Plan(file.stem, cells, [report] if isinstance(report, str) else report, published)


def _cells(
    base: dict[str, Any], axes: dict[str, Any], variants: dict[str, Any], folder: Path, bindings: list[str]
) -> Iterator[Cell]:
    for name, values in axes.items():
        if not isinstance(values, list) or not values:
            raise SeedTopicError(f"the axis {name!r} needs a list of values, such as [1, 2].")
    if (size := math.prod(map(len, axes.values())) * max(len(variants), 1)) > MOST_CELLS:
        raise SeedTopicError(f"it has {size:,} cells. Split it into grids of at most {MOST_CELLS:,}.")
    for variant, own in variants.items() or [("", {})]:
        for values in product(*axes.values()):
            point = dict(zip(axes, values, strict=True))
            settings = _merge(base, {"bindings": bindings}, _settings(point, folder), _settings(own, folder))
            labels = {name: _label(value) for name, value in point.items() if name != "random_state"}
            yield Cell(({"variant": variant} if variant else {}) | labels, _checked(settings))


def _section(table: dict[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(section := table.pop(name, {}), dict):
        raise SeedTopicError(f"{name} must be a table, under [{name}].")
    return section


def _choose(variants: dict[str, Any], wanted: Sequence[str]) -> dict[str, Any]:
    if unknown := [name for name in wanted if name not in variants]:
        raise SeedTopicError(
            f"there is no variant {quoted(unknown)}; it has {quoted(variants, 30) or 'none'}."
        )
    if not all(isinstance(settings, dict) for settings in variants.values()):
        raise SeedTopicError('each variant must be a table, such as small = { "Trainer.steps" = 10 }.')
    return {name: variants[name] for name in variants if name in (wanted or variants)}


def _flat(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads an unquoted `Trainer.steps` as a table."""
    flat: dict[str, Any] = {}
    for name, value in table.items():
        if isinstance(value, dict) and "." not in name:
            flat |= {f"{name}.{parameter}": inner for parameter, inner in value.items()}
        else:
            flat[name if "." in name else name.replace("-", "_")] = value
    return flat


def _settings(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """A key with a dot is a gin binding. Paths are relative to the grid file."""
    settings: dict[str, Any] = {}
    for name, value in _flat(table).items():
        if "." in name:
            name, value = "bindings", f"{name} = {_gin(value)}"
        elif (
            name in _PATHS
            and isinstance(value, str)
            and not (name == "config" and value in shipped_configs())
        ):
            value = str(folder / value)
        settings = _merge(
            settings, {name: [value] if name == "bindings" and not isinstance(value, list) else value}
        )
    return settings


def _merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    merged = {name: value for layer in layers for name, value in layer.items()}
    return merged | {"bindings": [binding for layer in layers for binding in layer.get("bindings", ())]}


def _gin(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_gin, value))}]"
    return (
        value if isinstance(value, str) and (value.startswith(("@", "%")) or value == "None") else repr(value)
    )


def _label(value: Any) -> str:
    return ", ".join(map(_label, value)) or "none" if isinstance(value, list) else str(value)


def _checked(settings: dict[str, Any]) -> Options:
    try:
        options = Options(**settings)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            known = [*Options.model_fields, "axes", "variants", "report", "published"]
            raise SeedTopicError(f"there is no option {name!r}.{did_you_mean(name, known)}") from None
        hint = " To try several values, put it under [axes]." if isinstance(first["input"], list) else ""
        raise SeedTopicError(f"{name}: {first['msg']}, not {first['input']!r}.{hint}") from None
    if options.documents is None:
        raise SeedTopicError("it names no documents. Give DOCS after the grid, or set `documents` in it.")
    return options
