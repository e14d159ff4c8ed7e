"""Run the registered metrics."""

import math
from collections.abc import Sequence

import torch

from seedtopic.errors import SeedTopicError, did_you_mean
from seedtopic.evaluation.evidence import Evidence, Metric, Scores
from seedtopic.registry import entries


def choose_metrics(wanted: Sequence[str | Metric] | None = None) -> list[Metric]:
    """From names in any letter case, or instances with your own settings. By default, all."""
    known = {entry.name.casefold(): entry for entry in entries("metric")}
    names = [entry.name for entry in known.values()]
    chosen = []
    for metric in [wanted] if isinstance(wanted, str) else wanted or names:
        if isinstance(metric, str) and metric.casefold() not in known:
            raise SeedTopicError(
                f"There is no metric {metric!r}.{did_you_mean(metric, names)} Use one of: {', '.join(names)}."
            )
        chosen.append(known[metric.casefold()].cls() if isinstance(metric, str) else metric)
    return chosen


@torch.no_grad()
def evaluate(evidence: Evidence, metrics: Sequence[str | Metric] | None = None) -> Scores:
    scores = {name: score for metric in choose_metrics(metrics) for name, score in metric(evidence).items()}
    # A plug-in may give a tensor or NaN, and JSON takes neither.
    return {name: None if s is None or not math.isfinite(s) else float(s) for name, s in scores.items()}
