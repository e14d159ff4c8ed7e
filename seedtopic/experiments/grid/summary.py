"""A grid's results as tables and a plot."""

import io
import re
import tempfile
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

import pyarrow as pa
from tabulate import tabulate

from seedtopic.core.files.tables import write_csv
from seedtopic.errors import printable
from seedtopic.evaluation.report.plots import figure
from seedtopic.experiments.grid.plan import Cell, Plan
from seedtopic.experiments.grid.worker import Outcome

Rows = Sequence[tuple[Cell, Outcome | None]]
_MOST_PLOTTED = 100
_LEGEND = (
    "Mean ± standard deviation over random states. Δ is the difference from the first row of the same "
    "corpus, paired by random state, with its standard error."
)


@dataclass(frozen=True)
class Setting:
    """The cells that differ only by random state."""

    first: Cell
    runs: dict[int, Outcome]

    def values(self, metric: str) -> dict[int, float]:
        scores = {state: outcome.metrics.get(metric) for state, outcome in self.runs.items()}
        return {state: score for state, score in scores.items() if score is not None}


def summary_files(plan: Plan, rows: Rows) -> dict[str, bytes]:
    settings: dict[str, Setting] = {}
    for cell, outcome in rows:
        setting = settings.setdefault(cell.setting, Setting(cell, {}))
        if outcome and not outcome.error:
            setting.runs[cell.options.random_state] = outcome
    ordered = list(settings.values())
    metrics = [metric for metric in plan.report if any(setting.values(metric) for setting in ordered)]
    header, *body = summary_table(plan, ordered, metrics)
    markdown = _tabulate([header, *body], "github", _markdown_text)
    latex = _tabulate([header, *body], "latex_booktabs", str).replace("±", r"$\pm$").replace("Δ", r"$\Delta$")
    with tempfile.TemporaryDirectory() as scratch:
        write_csv([results_table(rows)], Path(scratch, "results.csv"))
        results = Path(scratch, "results.csv").read_bytes()
    return {
        "results.csv": results,
        "summary.md": f"{markdown}\n\n{_LEGEND}\n".encode(),
        # After a line break, LaTeX would take a leading bracket or star for an option.
        "summary.tex": (re.sub(r"(?m)^ (?=[\[*])", " {}", latex) + "\n").encode(),
        "summary.png": _plot(ordered[:_MOST_PLOTTED], metrics),
        "topics.md": "".join(map(_top_words, ordered)).encode(),
    }


def results_table(rows: Rows) -> pa.Table:
    """One row a run."""
    records = [
        {"cell": outcome.key if outcome else "", **cell.labels, "config": cell.options.config}
        | {"random_state": cell.options.random_state}
        | {"status": "waiting" if outcome is None else "failed" if outcome.error else "ok"}
        | (outcome.metrics if outcome else {})
        for cell, outcome in rows
    ]
    columns = {
        name: [record.get(name) for record in records]
        for name in dict.fromkeys(k for r in records for k in r)
    }
    return pa.table(
        columns | {"error": pa.array([outcome and outcome.error for _, outcome in rows], pa.string())}
    )


def summary_table(plan: Plan, settings: Sequence[Setting], metrics: Sequence[str]) -> list[list[str]]:
    columns = [[name, *(s.first.labels[name] for s in settings)] for name in settings[0].first.labels]
    columns.append(["runs", *(str(len(setting.runs)) for setting in settings)])
    bases = {setting.first.options.documents: setting for setting in reversed(settings)}
    for metric in metrics:
        columns.append([metric, *(_mean(list(setting.values(metric).values())) for setting in settings)])
        if metric != "seconds" and len(settings) > len(bases):
            columns.append(
                ["Δ", *(_difference(s, bases[s.first.options.documents], metric) for s in settings)]
            )
        published = [_published(plan, setting.first, metric) for setting in settings]
        if any(published):
            columns.append(["published", *published])
    return [list(row) for row in zip(*columns, strict=True)]


def _mean(values: Sequence[float], *, of_differences: bool = False) -> str:
    if not values:
        return ""
    size = max(map(abs, values))
    digits = 3 if size < 2 else 2 if size < 10 else 1 if size < 200 else 0
    mean = f"{fmean(values):{'+' * of_differences}.{digits}f}"
    if len(values) == 1:
        return mean
    return f"{mean} ± {stdev(values) / (len(values) ** 0.5 if of_differences else 1):.{digits}f}"


def _difference(setting: Setting, base: Setting, metric: str) -> str:
    ours, theirs = setting.values(metric), base.values(metric)
    paired = [ours[state] - theirs[state] for state in ours if state in theirs]
    return "" if setting is base else _mean(paired, of_differences=True)


def _published(plan: Plan, cell: Cell, metric: str) -> str:
    by_variant = plan.published.get(Path(cell.options.seeds or "").stem, {})
    value = by_variant.get(cell.labels.get("variant", ""), {}).get(metric)
    return "" if value is None else f"{value:.3f}"


def _tabulate(rows: list[list[str]], format: str, escape: Callable[[str], str]) -> str:
    header, *body = ([escape(" ".join(cell.split())) for cell in row] for row in rows)
    return tabulate(body, header, format, disable_numparse=True)


def _markdown_text(text: str) -> str:
    """An underscore inside a word is no emphasis, and stays."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))


def _top_words(setting: Setting) -> str:
    if not setting.runs:
        return ""
    state, outcome = next(iter(setting.runs.items()))
    rows = [["topic", "top words"], *([name, ", ".join(words)] for name, words in outcome.top_words.items())]
    title = _markdown_text(f"{setting.first.setting}, random state {state}")
    return f"## {title}\n\n{_tabulate(rows, 'github', _markdown_text)}\n\n"


def _plot(settings: Sequence[Setting], metrics: Sequence[str]) -> bytes:
    """A panel for each metric, with every run as a dot and the mean and standard deviation over them."""
    buffer, names = io.BytesIO(), [setting.first.setting[:60] for setting in settings]
    width = 1 + 0.07 * max(map(len, names)) + 2.2 * len(metrics)
    with figure(width, 0.9 + 0.28 * len(settings)) as drawn, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        drawn.set_layout_engine("constrained")
        panels = drawn.subplots(1, max(len(metrics), 1), sharey=True, squeeze=False)[0]
        panels[0].set_yticks(range(len(settings)), names)
        panels[0].set_ylim(len(settings) - 0.5, -0.5)
        for panel, metric in zip(panels, metrics, strict=False):
            panel.set_title(metric)
            panel.locator_params("x", nbins=3)
            for row, setting in enumerate(settings):
                if values := list(setting.values(metric).values()):
                    panel.plot(values, [row] * len(values), ".", color="#a0aec0")
                    spread = stdev(values) if len(values) > 1 else 0
                    panel.errorbar(fmean(values), row, xerr=spread, fmt="o", color="#2b6cb0", capsize=3, ms=4)
        drawn.savefig(buffer, format="png", dpi=150)
    return buffer.getvalue()
