"""A grid's runs, grouped into settings, each with its corpus and the setting that it is compared with."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from seedtopic.experiments.grid.plan import Cell
from seedtopic.experiments.grid.worker import Outcome

Rows = Sequence[tuple[Cell, Outcome | None]]


@dataclass(eq=False)
class Setting:
    """The cells that differ only by random state."""

    first: Cell
    corpus: str
    runs: dict[int, Outcome] = field(default_factory=dict)
    base: "Setting | None" = None

    @property
    def method(self) -> dict[str, str]:
        """Its labels, less those that choose the corpus."""
        return {name: text for name, text in self.first.labels.items() if name not in self.first.corpus_axes}

    def values(self, metric: str) -> dict[int, float]:
        scores = {state: outcome.metrics.get(metric) for state, outcome in self.runs.items()}
        return {state: score for state, score in scores.items() if score is not None}

    def differences(self, metric: str) -> list[float]:
        """From its base, for each random state that both have."""
        ours, theirs = self.values(metric), self.base.values(metric) if self.base else {}
        return [ours[state] - theirs[state] for state in ours if state in theirs]


def group(rows: Rows, baseline: str | None) -> list[Setting]:
    """A setting's base is the variant `baseline` at its place on the axes, or else its corpus's first."""
    files = {cell.options.documents or "" for cell, _ in rows}
    by_name: dict[str, Setting] = {}
    for cell, outcome in rows:
        if cell.setting not in by_name:
            by_name[cell.setting] = Setting(cell, _corpus(cell, files))
        if outcome and outcome.metrics:
            by_name[cell.setting].runs[cell.options.random_state] = outcome
    settings = list(by_name.values())
    firsts = {setting.corpus: setting for setting in reversed(settings)}
    by_labels = {tuple(setting.first.labels.items()): setting for setting in settings}
    for setting in settings:
        beside = tuple((setting.first.labels | {"variant": baseline or ""}).items())
        base = by_labels.get(beside) if baseline else firsts[setting.corpus]
        setting.base = None if base is setting else base
    return settings


def _corpus(cell: Cell, files: set[str]) -> str:
    if named := [cell.labels[axis] for axis in cell.corpus_axes if axis != "documents"]:
        return ", ".join(named)
    file = cell.options.documents or ""
    return _stem(file) if sum(_stem(other) == _stem(file) for other in files) == 1 else file


def _stem(file: str) -> str:
    return Path(file.removesuffix(".gz")).stem


def digits_for(values: Sequence[float]) -> int:
    size = max(map(abs, values))
    return 3 if size < 2 else 2 if size < 10 else 1 if size < 200 else 0
