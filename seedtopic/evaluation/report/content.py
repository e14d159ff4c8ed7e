"""Work out what the report shows. Its size depends on the topics, never on the number of documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seedtopic import __version__
from seedtopic.core.fitted import FittedTopics
from seedtopic.evaluation.drift import TopicOutcome
from seedtopic.evaluation.evidence import Evidence
from seedtopic.evaluation.explanation import Explanation, explain
from seedtopic.evaluation.report.page import render
from seedtopic.evaluation.report.plots import training_curves

_MOST_TOPICS_IN_A_GRID = 30
_MOST_EXAMPLES = 300
_EXCERPT_CHARACTERS = 400
_TOP_WORDS = 12


@dataclass(frozen=True)
class Example:
    id: str
    explanation: Explanation
    is_cut: bool
    runner_up: str
    runner_up_share: float


def fit_report(evidence: Evidence, outcomes: Sequence[TopicOutcome], ids: Sequence[object] | None) -> str:
    fitted, assignments = evidence.fitted, evidence.assignments
    sizes, positions = assignments.sizes(), assignments.positions()
    by_topic = {outcome.topic: outcome for outcome in outcomes}
    overlap = topic_overlap(evidence.proportions)
    each = max(1, min(3, _MOST_EXAMPLES // (2 * len(fitted.names))))
    topics = describe_topics(fitted)
    for position, topic in enumerate(topics):
        typical, borderline = _example_rows(evidence, np.flatnonzero(positions == position), position, each)
        nearest = [k for k in np.argsort(-overlap[position], kind="stable") if k != position][:3]
        topic |= {
            "size": sizes[topic["name"]],
            "outcome": by_topic.get(topic["name"]),
            "related": [
                (fitted.names[k], overlap[position, k]) for k in nearest if overlap[position, k] >= 0.01
            ],
            "typical": [_example(evidence, row, ids) for row in typical],
            "borderline": [_example(evidence, row, ids) for row in borderline],
        }
    examples = [example.explanation for topic in topics for example in topic["typical"]]
    return render(
        "report.html",
        topics=topics,
        documents=len(assignments),
        unsorted={name: size for name, size in sizes.items() if name not in fitted.names},
        confident=float((evidence.proportions.max(axis=1) >= 0.8).sum() / max(len(assignments), 1)),
        overlap=overlap if len(topics) <= _MOST_TOPICS_IN_A_GRID else None,
        has_word_topics=any(any(True for _ in example) for example in examples),
        curves=training_curves(fitted.history),
        parameters=fitted.provenance["parameters"],
        language=fitted.vocabulary.rules.language,
        words=len(fitted.vocabulary),
        version=__version__,
    )


def describe_topics(fitted: FittedTopics) -> list[dict[str, Any]]:
    """Each topic's name, and its top words with whether each is a seed."""
    topics = []
    for position, name in enumerate(fitted.names):
        words, seeds = fitted.ranked_words(position, _TOP_WORDS), fitted.typed_seeds(position)
        spelled = zip(fitted.spell(position, words), (word in seeds for word in words), strict=True)
        topics.append({"name": name, "position": position, "words": list(spelled)})
    return topics


def topic_overlap(proportions: NDArray[np.float32]) -> NDArray[np.float64]:
    """Topics x topics: among the documents of the row's topic, the mean proportion of the column's."""
    sample = proportions[:: 1 + len(proportions) // 100_000]
    members = np.equal.outer(sample.argmax(axis=1), np.arange(sample.shape[1])).astype(np.float32)
    return (members.T @ sample / members.sum(axis=0).clip(1)[:, None]).astype(np.float64)


def _example_rows(
    evidence: Evidence, rows: NDArray[np.intp], topic: int, count: int
) -> tuple[list[int], list[int]]:
    """The most and the least confident documents of ordinary length, without copies of one text."""
    counts, shares = evidence.assignments.counts, evidence.assignments.proportions[rows, topic]
    lengths = counts.matrix.indptr[rows + 1] - counts.matrix.indptr[rows]
    if len(rows) > 20 * count:
        shortest, longest = np.quantile(lengths, [0.2, 0.7], method="nearest")
        ordinary = (lengths >= shortest) & (lengths <= longest)
        rows, shares = rows[ordinary], shares[ordinary]
    order = rows[np.argsort(-shares, kind="stable")]
    half = (len(order) + 1) // 2
    chosen: dict[str, int] = {}
    ends = []
    for candidates in (order[:half], order[half:][::-1]):
        before = len(chosen)
        for row in candidates[:100].tolist():
            if len(chosen) < before + count:
                chosen.setdefault(counts.source.text(row)[:_EXCERPT_CHARACTERS], row)
        ends.append(list(chosen.values())[before:])
    return ends[0], ends[1]


def _example(evidence: Evidence, row: int, ids: Sequence[object] | None) -> Example:
    text, shares = evidence.assignments.counts.source.text(row), evidence.assignments.proportions[row]
    words = " ".join(text[: 10 * _EXCERPT_CHARACTERS].split())
    excerpt = words if len(words) <= _EXCERPT_CHARACTERS else words[:_EXCERPT_CHARACTERS].rsplit(" ", 1)[0]
    names, order = evidence.fitted.names, np.argsort(-shares, kind="stable")
    explanation, second = (
        explain(evidence.fitted, excerpt, shares, names[order[0]]),
        order[min(1, len(order) - 1)],
    )
    name = str(row + 1 if ids is None else ids[row])[:80]
    return Example(name, explanation, len(excerpt) < len(words), names[second], float(shares[second]))
