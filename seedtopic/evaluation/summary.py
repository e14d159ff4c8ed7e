"""Run the registered metrics."""

import math
from collections.abc import Sequence

import torch

from seedtopic.errors import SeedTopicError, did_you_mean
from seedtopic.evaluation.evidence import Evidence, Metric, Scores
from seedtopic.registry import entries


def choose_metrics(wanted: Sequence[str | Metric] | None = None) -> list[Metric]:
    """From names in any letter case, or instances with your own settings. By default, all."""
    chosen = [wanted] if isinstance(wanted, str) else wanted or [entry.name for entry in entries("metric")]
    return [metric_class(metric)() if isinstance(metric, str) else metric for metric in chosen]


def metric_class(name: str) -> type[Metric]:
    known = {entry.name: entry.cls for entry in entries("metric")}
    for other in (name, *known):
        if other in known and other.casefold() == name.casefold():
            return known[other]
    raise SeedTopicError(
        f"There is no metric {name!r}.{did_you_mean(name, known)} Use one of: {', '.join(known)}."
    )


@torch.no_grad()
def evaluate(evidence: Evidence, metrics: Sequence[str | Metric] | None = None) -> Scores:
    scores = {name: score for metric in choose_metrics(metrics) for name, score in metric(evidence).items()}
    # A plug-in may give a tensor or NaN, and JSON takes neither.
    return {name: None if s is None or not math.isfinite(s) else float(s) for name, s in scores.items()}
