"""A few words on each score, and which way is good."""

import inspect
from typing import Any

from seedtopic.evaluation.evidence import Metric, Scores
from seedtopic.registry import entries

_MEANINGS = {
    "f1_macro": "agreement with the labels, from 0 to 1, with each topic counting the same",
    "f1_micro": "agreement with the labels, from 0 to 1, with each document counting the same",
    "calibration_error": "how far the confidence is from how often the topic is right",
    "share_distance": "the part of a document's words that is given to the wrong topic",
    "npmi": "how often a topic's top words are in the same document, from -1 to 1",
    "c_v": "how well a topic's top words belong together, from 0 to 1",
    "diversity": "the share of top words that no other topic repeats",
    "perplexity": "how surprised the model is by words that it was not shown",
    "kl_u": "how far the topics are from using all words alike",
    "kl_v": "how far the topics are from the words of the corpus as a whole",
    "kl_b": "how far the topics are from being spread evenly over all documents",
    "clarity": "how stable and distinct the topics are; it needs no labels",
    "link_mean_rank": "where a link's other end ranks among all documents",
    "link_auc": "how often a linked document ranks above an unlinked one",
    "link_hits_at_10": "how often a link's other end is among the ten nearest documents",
}
_WITH_INTERVALS = ("f1_macro", "f1_micro")


def explained(scores: Scores) -> list[dict[str, Any]]:
    """The most telling first, with any interval. A plug-in's score gets the first line of its docstring."""
    classes: list[type[Metric]] = [entry.cls for entry in entries("metric")]
    metrics = {name: metric for metric in classes for name in metric.scores}
    ends = {name: [f"{name}_low", f"{name}_high"] for name in _WITH_INTERVALS if name in scores}
    others = (name for name in scores if not any(name in pair for pair in ends.values()))
    rows = []
    for name in sorted(others, key=lambda name: [*_MEANINGS, name].index(name)):
        meaning = better = ""
        if metric := metrics.get(name):
            meaning = _MEANINGS.get(name) or (inspect.getdoc(metric) or "").partition("\n")[0]
            better = "lower" if name in metric.lower_is_better else "higher"
        interval = [scores[end] for end in ends.get(name, ()) if scores.get(end) is not None]
        rows.append(
            {"name": name, "value": scores[name], "interval": interval, "meaning": meaning, "better": better}
        )
    return rows
