"""The tables of a paper: one for each metric, with a row for each method and a column for each corpus."""

from collections.abc import Sequence
from statistics import fmean

import pyarrow as pa

from seedtopic.experiments.grid.groups import Setting, digits_for
from seedtopic.experiments.grid.inference import CONFIDENCE, holm, margin, paired_p
from seedtopic.experiments.grid.markup import (
    Bold,
    csv_bytes,
    latex_table,
    latex_text,
    markdown_table,
    markdown_text,
)
from seedtopic.experiments.grid.plan import Plan, describe

_COLUMNS = ("metric", "corpus", "setting", "runs", "mean", "low", "high")
_OF_THE_DIFFERENCE = ("base", "difference", "difference_low", "difference_high", "p", "p_holm")


def comparison_files(plan: Plan, settings: Sequence[Setting], metrics: Sequence[str]) -> dict[str, bytes]:
    base = f"the variant {plan.baseline}" if plan.baseline else "its column's first row"
    legend = (
        f"Mean ± half the {CONFIDENCE:.0%} t-interval over random states, with the best mean in bold. "
        f"† marks a difference from {base} with p < {1 - CONFIDENCE:.2f} in a paired t-test, "
        "after Holm's correction for all tests in that table."
    )
    markdown, latex, records = [], [], []
    for metric in metrics:
        tests = _tests(settings, metric)
        table = _table(settings, metric, tests, is_lower_better=plan.measures.is_lower_better(metric))
        markdown.append(f"## {markdown_text(metric)}\n\n{markdown_table(table)}\n\n")
        caption = rf"\caption{{{latex_text(f'{metric}. {legend}')}}}"
        latex.append(f"\\begin{{table}}\n\\centering\n{caption}\n{latex_table(table)}\n\\end{{table}}\n")
        records += [_record(s, metric, tests.get(s, (None, None))) for s in settings if s.values(metric)]
    names = (*_COLUMNS, *_OF_THE_DIFFERENCE)
    return {
        "tables.md": f"{''.join(markdown)}{markdown_text(legend)}\n".encode(),
        "tables.tex": "\n".join(latex).encode(),
        "comparisons.csv": csv_bytes(pa.table({n: [r[at] for r in records] for at, n in enumerate(names)})),
    }


def _tests(settings: Sequence[Setting], metric: str) -> dict[Setting, tuple[float, float]]:
    """Each testable setting's p-value, before and after the correction."""
    raw = {setting: p for setting in settings if (p := paired_p(setting.differences(metric))) is not None}
    return dict(zip(raw, zip(raw.values(), holm(list(raw.values())), strict=True), strict=True))


def _table(
    settings: Sequence[Setting],
    metric: str,
    tests: dict[Setting, tuple[float, float]],
    *,
    is_lower_better: bool,
) -> list[list[str]]:
    corpora = list(dict.fromkeys(setting.corpus for setting in settings))
    rows = {describe(setting.method): dict.fromkeys(corpora, "") for setting in settings}
    for corpus in corpora:
        runs = {
            s: list(s.values(metric).values()) for s in settings if s.corpus == corpus and s.values(metric)
        }
        means = {setting: fmean(values) for setting, values in runs.items()}
        digits = digits_for([0, *means.values()])
        best = (min if is_lower_better else max)(means.values(), default=0)
        for setting, mean in means.items():
            half = margin(runs[setting])
            text = f"{mean:.{digits}f}" + ("" if half is None else f" ± {half:.{digits}f}")
            text += "†" if setting in tests and tests[setting][1] < 1 - CONFIDENCE else ""
            is_best = len(means) > 1 and round(mean, digits) == round(best, digits)
            rows[describe(setting.method)][corpus] = Bold(text) if is_best else text
    return [["method", *corpora], *([method, *cells.values()] for method, cells in rows.items())]


def _record(setting: Setting, metric: str, p_values: tuple[float | None, float | None]) -> list[object]:
    values, differences = list(setting.values(metric).values()), setting.differences(metric)
    own = [metric, setting.corpus, describe(setting.method), len(values), *_interval(values)]
    return [*own, describe(setting.base.method) if setting.base else "", *_interval(differences), *p_values]


def _interval(values: Sequence[float]) -> list[float | None]:
    """The mean, and the two ends."""
    if not values:
        return [None, None, None]
    mean, half = fmean(values), margin(values)
    return [mean, None, None] if half is None else [mean, mean - half, mean + half]
