"""Score a model on held-out documents while it trains."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from seedtopic.core.assignments import assign
from seedtopic.core.dataset import Dataset
from seedtopic.core.fitted import Fit
from seedtopic.core.labels import as_labels
from seedtopic.core.monitor import Score
from seedtopic.errors import SeedTopicError, did_you_mean
from seedtopic.evaluation.evidence import Evidence
from seedtopic.evaluation.summary import choose_metrics, evaluate


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The labels stay here. A fit gets one number from them at each validation."""

    dataset: Dataset
    labels: Sequence[str] | None = None

    @classmethod
    def of(cls, dataset: Dataset, labels: Any) -> "HeldOut":
        return cls(dataset, None if labels is None else as_labels(labels, len(dataset)))

    def score(self, fitted: Fit, name: str) -> Score:
        metrics, evidence = choose_metrics(), Evidence(assign(fitted, self.dataset), self.labels)
        declaring = [metric for metric in metrics if name in metric.scores]
        for metric in declaring or [metric for metric in metrics if not metric.scores]:
            if (value := evaluate(evidence, [metric]).get(name)) is not None:
                return Score(value, name not in metric.lower_is_better)
        if declaring:
            raise SeedTopicError(
                f"Trainer.validate_on: {name!r} has no value on the dev documents. It may need their labels."
            )
        known = [score for metric in metrics for score in metric.scores]
        raise SeedTopicError(f"Trainer.validate_on: no metric gives {name!r}.{did_you_mean(name, known)}")


def validation_scores(fitted: Fit) -> dict[int, float]:
    """By step."""
    return dict(point for points in fitted.provenance.get("validation", {}).values() for point in points)
