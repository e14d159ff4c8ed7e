"""A grid's results as pictures."""

import io
import re
import warnings
from collections.abc import Sequence
from statistics import fmean, stdev

from seedtopic.evaluation.report.plots import figure
from seedtopic.experiments.grid.groups import Setting
from seedtopic.experiments.grid.plan import describe

_MOST_PLOTTED = 100


def plot_files(settings: Sequence[Setting], metrics: Sequence[str]) -> dict[str, bytes]:
    """One picture of it all and, where there are several corpora, one of each on its own scale."""
    files = {"summary.png": _plot(settings, [setting.first.setting for setting in settings], metrics)}
    corpora = list(dict.fromkeys(setting.corpus for setting in settings))
    for number, corpus in enumerate(corpora if len(corpora) > 1 else (), start=1):
        own = [setting for setting in settings if setting.corpus == corpus]
        stem = "summary-" + re.sub(r"[^\w.-]+", "-", corpus)[-50:]
        is_taken = f"{stem}.png".casefold() in map(str.casefold, files)
        name = f"{stem}-{number}.png" if is_taken else f"{stem}.png"
        files[name] = _plot(own, [describe(setting.method) for setting in own], metrics)
    return files


def _plot(settings: Sequence[Setting], names: Sequence[str], metrics: Sequence[str]) -> bytes:
    """A panel for each metric, with every run as a dot and the mean and standard deviation over them."""
    buffer, settings = io.BytesIO(), settings[:_MOST_PLOTTED]
    names = [name[:60] for name in names[:_MOST_PLOTTED]]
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
