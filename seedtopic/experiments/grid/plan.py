"""Read a grid file, and list its cells."""

import math
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from seedtopic.core.files.decoding import naming, read_text
from seedtopic.errors import SeedTopicError, quoted
from seedtopic.experiments.grid.measures import Measures
from seedtopic.experiments.grid.settings import Options, Settings, checked, flat, label, merge, read_settings
from seedtopic.experiments.grid.space import Search
from seedtopic.experiments.recipes import find, shipped_grids

MOST_CELLS = 10_000
Axis = list[tuple[str, dict[str, Any]]]
"""Each value's label, and the table that it stands for."""


@dataclass(frozen=True)
class Cell:
    labels: dict[str, str]
    """Its variant, and its value on each axis but `random_state`."""
    options: Options
    corpus_axes: tuple[str, ...] = ()
    """The axes that choose its documents."""
    layers: tuple[Settings, Settings] = ({}, {})
    """The settings before its variant's, and its variant's own."""

    @property
    def setting(self) -> str:
        """What it shares with the cells that differ from it only by random state."""
        return describe(self.labels)

    @property
    def name(self) -> str:
        return f"{self.setting}, random state {self.options.random_state}"

    def varied(self, settings: Settings) -> "Cell":
        """With further settings. Its variant still has the last word."""
        layers = merge(self.layers[0], settings), self.layers[1]
        return replace(self, options=checked(merge(*layers)), layers=layers)


def describe(labels: Mapping[str, str]) -> str:
    return ", ".join(v if k in ("variant", "config") else f"{k}={v}" for k, v in labels.items()) or "all"


@dataclass(frozen=True)
class Plan:
    file: Path
    cells: list[Cell]
    """Those of every variant, whichever are chosen to run."""
    measures: Measures
    published: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    """By the name of the seed file, then by variant, then by metric."""
    baseline: str | None = None
    """The variant that the others are compared with."""
    search: Search | None = None
    variants: Sequence[str] = ()
    text: str = ""

    def is_chosen(self, cell: Cell) -> bool:
        return not self.variants or cell.labels["variant"] in self.variants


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
        options = {name: value for name, value in fixed.items() if name != "bindings"}
        measures = Measures.read(table.pop("metrics", None), table.pop("report", None))
        search = Search.read(_section(table, "search"), options, measures) if "search" in table else None
        published, baseline = _section(table, "published"), table.pop("baseline", None)
        axes = _axes(_section(table, "axes"), options)
        axes |= _axes({"random_state": list(range(repeats))}, {}) if repeats else {}
        own = _variants(_section(table, "variants"), [*variants, *([str(baseline)] if baseline else [])])
        base = merge(read_settings(table, file.parent), options, {"bindings": fixed.get("bindings", ())})
        cells = list(_cells(base, axes, own, file.parent))
        return Plan(file, cells, measures, published, baseline, search, variants, text)


def _axes(table: Mapping[str, Any], fixed: Mapping[str, Any]) -> dict[str, Axis]:
    axes: dict[str, Axis] = {}
    for key, entry in table.items():
        if isinstance(entry, dict) and entry and all(isinstance(inner, dict) for inner in entry.values()):
            sets = {name: flat(settings) for name, settings in entry.items()}
            # Documents from the command line stand in for a whole axis of corpora, with their seeds.
            if "documents" not in fixed or not any("documents" in settings for settings in sets.values()):
                axes[key] = [
                    (name, {k: v for k, v in s.items() if k not in fixed}) for name, s in sets.items()
                ]
            continue
        for name, values in flat({key: entry}).items():
            if not isinstance(values, list) or not values:
                raise SeedTopicError(f"the axis {name!r} needs a list of values, such as [1, 2].")
            if "." not in name and any(isinstance(value, dict) for value in values):
                raise SeedTopicError(f"name each value of the axis {name!r}, under [axes.{name}].")
            if name not in fixed:
                axes[name] = [(label(value), {name: value}) for value in values]
    return axes


def _cells(base: Settings, axes: dict[str, Axis], variants: dict[str, Any], folder: Path) -> Iterator[Cell]:
    if (size := math.prod(map(len, axes.values())) * max(len(variants), 1)) > MOST_CELLS:
        raise SeedTopicError(f"it has {size:,} cells. Split it into grids of at most {MOST_CELLS:,}.")
    corpus_axes = tuple(name for name, axis in axes.items() if any("documents" in table for _, table in axis))
    for variant, own in variants.items() or [("", {})]:
        for point in product(*axes.values()):
            before = merge(base, *(read_settings(table, folder) for _, table in point))
            layers = before, read_settings(own, folder)
            labels = {"variant": variant} if variant else {}
            labels |= {
                name: text for name, (text, _) in zip(axes, point, strict=True) if name != "random_state"
            }
            yield Cell(labels, checked(merge(*layers)), corpus_axes, layers)


def _section(table: dict[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(section := table.pop(name, {}), dict):
        raise SeedTopicError(f"{name} must be a table, under [{name}].")
    return section


def _variants(variants: dict[str, Any], named: Sequence[str]) -> dict[str, Any]:
    if unknown := [name for name in named if name not in variants]:
        raise SeedTopicError(
            f"there is no variant {quoted(unknown)}; it has {quoted(variants, 30) or 'none'}."
        )
    if not all(isinstance(settings, dict) for settings in variants.values()):
        raise SeedTopicError('each variant must be a table, such as small = { "Trainer.steps" = 10 }.')
    return variants
