"""How well topics match labels."""

import numpy as np
from numpy.typing import NDArray

from seedtopic.evaluation.evidence import Evidence, Metric, Scores
from seedtopic.registry import register


@register("metric", "F1")
class F1(Metric):
    """`f1_macro` and `f1_micro` over the seeded topics. A free topic, or none, counts as a miss.

    Documents without a label are left out, as is a topic that no document has or gets.
    """

    scores = ("f1_macro", "f1_micro")
    needs_truth = True

    def forward(self, evidence: Evidence) -> Scores:
        if evidence.answers is None:
            return {} if evidence.labels is None else {"f1_macro": None, "f1_micro": None}
        return f1_scores(*evidence.answers[1:])


@register("metric", "Calibration")
class Calibration(Metric):
    """`calibration_error`: the mean gap between confidence and accuracy, in ten bins of confidence.

    It is measured on the labelled documents that were given a seeded topic.
    """

    scores = lower_is_better = ("calibration_error",)
    needs_truth = True

    def forward(self, evidence: Evidence) -> Scores:
        if evidence.answers is None:
            return {} if evidence.labels is None else {"calibration_error": None}
        rows, truth, given = evidence.answers
        confidence = evidence.assignments.probabilities[rows].max(axis=1)
        return {"calibration_error": calibration_error(confidence[given >= 0], (truth == given)[given >= 0])}


def f1_scores(truth: NDArray[np.intp], given: NDArray[np.intp]) -> Scores:
    """From topic positions, with -1 for anything else."""
    from sklearn.metrics import f1_score  # slow to import, and a fit does not need it

    present = np.setdiff1d(np.union1d(truth, given), [-1])
    return {
        f"f1_{mean}": float(f1_score(truth, given, labels=present, average=mean))
        for mean in ("macro", "micro")
    }


def calibration_error(confidence: NDArray[np.floating], right: NDArray[np.bool_]) -> float | None:
    bins = np.minimum(10 * confidence, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(bins)) if len(bins) else None
