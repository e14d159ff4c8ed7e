"""A grid's results as files: every run, every setting, and their top words."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev

import pyarrow as pa

from seedtopic.experiments.grid.comparison import comparison_files
from seedtopic.experiments.grid.groups import Rows, Setting, digits_for, group
from seedtopic.experiments.grid.markup import (
    latex_table,
    markdown_table,
    markdown_text,
    records_table,
)
from seedtopic.experiments.grid.plan import Cell, Plan
from seedtopic.experiments.grid.plots import plot_files


def summary_files(plan: Plan, rows: Rows) -> dict[str, bytes]:
    settings, report = group(rows, plan.baseline), plan.measures.report
    metrics = [metric for metric in report if any(setting.values(metric) for setting in settings)]
    table = summary_table(plan, settings, metrics)
    base = f"the variant {plan.baseline}" if plan.baseline else "the first row of the same corpus"
    legend = (
        f"Mean ± standard deviation over random states. Δ is the difference from {base}, "
        "paired by random state, with its standard error."
    )
    if plan.measures.is_report_given and (empty := [metric for metric in report if metric not in metrics]):
        legend += f" No run has a value for {', '.join(empty)}."
    return {
        "summary.md": f"{markdown_table(table)}\n\n{markdown_text(legend)}\n".encode(),
        "summary.tex": f"{latex_table(table)}\n".encode(),
        "topics.md": "".join(map(_top_words, settings)).encode(),
        **plot_files(settings, metrics),
        **comparison_files(plan, settings, metrics),
    }


def results_table(rows: Rows, keys: Sequence[str]) -> pa.Table:
    """One row a run."""
    records = [
        {"cell": key, **cell.labels, "config": cell.options.config}
        | {"random_state": cell.options.random_state}
        | {"status": "waiting" if outcome is None else "failed" if outcome.error else "ok"}
        | (outcome.metrics if outcome else {})
        for key, (cell, outcome) in zip(keys, rows, strict=True)
    ]
    errors = pa.array([outcome and outcome.error for _, outcome in rows], pa.string())
    table = records_table(records) if records else pa.table({"cell": errors, "status": errors})
    return table.append_column("error", errors)


def summary_table(plan: Plan, settings: Sequence[Setting], metrics: Sequence[str]) -> list[list[str]]:
    columns = [[name, *(s.first.labels[name] for s in settings)] for name in settings[0].first.labels]
    columns.append(["runs", *(str(len(setting.runs)) for setting in settings)])
    for metric in metrics:
        columns.append([metric, *(_mean(list(setting.values(metric).values())) for setting in settings)])
        if metric != "seconds" and any(setting.base for setting in settings):
            columns.append(["Δ", *(_mean(s.differences(metric), of_differences=True) for s in settings)])
        published = [_published(plan, setting.first, metric) for setting in settings]
        if any(published):
            columns.append(["published", *published])
    return [list(row) for row in zip(*columns, strict=True)]


def _mean(values: Sequence[float], *, of_differences: bool = False) -> str:
    if not values:
        return ""
    digits = digits_for(values)
    mean = f"{fmean(values):{'+' * of_differences}.{digits}f}"
    if len(values) == 1:
        return mean
    return f"{mean} ± {stdev(values) / (len(values) ** 0.5 if of_differences else 1):.{digits}f}"


def _published(plan: Plan, cell: Cell, metric: str) -> str:
    by_variant = plan.published.get(Path(cell.options.seeds or "").stem, {})
    value = by_variant.get(cell.labels.get("variant", ""), {}).get(metric)
    return "" if value is None else f"{value:.3f}"


def _top_words(setting: Setting) -> str:
    if not setting.runs:
        return ""
    state, outcome = next(iter(setting.runs.items()))
    rows = [["topic", "top words"], *([name, ", ".join(words)] for name, words in outcome.top_words.items())]
    title = markdown_text(f"{setting.first.setting}, random state {state}")
    return f"## {title}\n\n{markdown_table(rows)}\n\n"
