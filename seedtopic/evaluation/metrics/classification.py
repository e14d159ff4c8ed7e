"""How well topics match labels."""

import numpy as np
from numpy.typing import NDArray

from seedtopic.evaluation.evidence import Evidence, Metric, Scores
from seedtopic.evaluation.metrics.f1_intervals import Flags, f1_intervals
from seedtopic.evaluation.truth import Truth, named_shares
from seedtopic.registry import register


@register("metric", "F1")
class F1(Metric):
    """`f1_macro` and `f1_micro` over the seeded topics. A free topic, or none, counts as a miss.

    Lists of labels are compared with all of a document's topics, and other labels with its main one.
    Documents without a label are left out, as is a topic that no document has or gets.
    """

    scores = ("f1_macro", "f1_micro")
    needs_truth = True

    def forward(self, evidence: Evidence) -> Scores:
        if (truth := evidence.truth) is None:
            return {} if evidence.labels is None else dict.fromkeys(self.scores)
        return f1_scores(truth.flags, _given(evidence, truth))


@register("metric", "F1Intervals")
class F1Intervals(Metric):
    """The ends of a 95% interval for each score of F1, if the labelled documents are a random sample."""

    scores = ("f1_macro_low", "f1_macro_high", "f1_micro_low", "f1_micro_high")
    needs_truth = True

    def forward(self, evidence: Evidence) -> Scores:
        if (truth := evidence.truth) is None or not (truth.flags | (given := _given(evidence, truth))).any():
            return {} if evidence.labels is None else dict.fromkeys(self.scores)
        intervals = f1_intervals(truth.flags, given)
        return dict(zip(self.scores, (*intervals["f1_macro"], *intervals["f1_micro"]), strict=True))


@register("metric", "Calibration")
class Calibration(Metric):
    """`calibration_error`: the mean gap between confidence and accuracy, in ten bins of confidence.

    It is measured on the labelled documents that were given a seeded topic. Any topic of a list is right.
    """

    scores = lower_is_better = ("calibration_error",)
    needs_truth = True

    def forward(self, evidence: Evidence) -> Scores:
        if (truth := evidence.truth) is None:
            return {} if evidence.labels is None else dict.fromkeys(self.scores)
        given = _main_topics(evidence)[truth.rows]
        confidence = evidence.assignments.probabilities[truth.rows].max(axis=1)
        is_seeded, is_right = given.sum(axis=1) > 0, (given & truth.flags).sum(axis=1) > 0
        return {"calibration_error": calibration_error(confidence[is_seeded], is_right[is_seeded])}


@register("metric", "ShareDistance")
class ShareDistance(Metric):
    """`share_distance`: the mean total variation distance between a document's shares and its true ones.

    That is the part of its words that would have to change topic. All that is not seeded counts as one topic.
    A single label has the whole share, and a list of labels gives no value.
    """

    scores = lower_is_better = ("share_distance",)
    needs_truth = True

    def forward(self, evidence: Evidence) -> Scores:
        if (truth := evidence.truth) is None or truth.has_lists:
            return {} if evidence.labels is None else dict.fromkeys(self.scores)
        gaps = named_shares(evidence.assignments)[truth.rows] - truth.shares
        return {"share_distance": float(np.abs(gaps).sum(axis=1).mean(dtype=float) / 2)}


def _given(evidence: Evidence, truth: Truth) -> Flags:
    given = evidence.assignments.tags if truth.has_lists else _main_topics(evidence)
    return given[truth.rows, : len(evidence.fitted.seeds.topics)]


def _main_topics(evidence: Evidence) -> Flags:
    return np.equal.outer(evidence.assignments.positions(), np.arange(len(evidence.fitted.seeds.topics)))


def f1_scores(truth: Flags, given: Flags) -> Scores:
    """For each topic, F1 = 2 * hits / (true + given)."""
    hits, sizes = (truth & given).sum(axis=0), truth.sum(axis=0) + given.sum(axis=0)
    if not sizes.any():
        return {"f1_macro": None, "f1_micro": None}
    return {
        "f1_macro": float((2 * hits[sizes > 0] / sizes[sizes > 0]).mean()),
        "f1_micro": float(2 * hits.sum() / sizes.sum()),
    }


def calibration_error(confidence: NDArray[np.floating], right: NDArray[np.bool_]) -> float | None:
    bins = np.minimum(10 * confidence, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(bins)) if len(bins) else None
