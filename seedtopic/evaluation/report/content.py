"""Work out what the report shows. Its size depends on the topics, never on the number of documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seedtopic import __version__
from seedtopic.core.fitted import Fit
from seedtopic.evaluation.drift import TopicOutcome
from seedtopic.evaluation.evidence import Evidence
from seedtopic.evaluation.explanation import Explanation, explain
from seedtopic.evaluation.report.page import render
from seedtopic.evaluation.report.plots import training_curves

_MOST_TOPICS_IN_A_GRID = 30
_MOST_EXAMPLES = 300
_EXCERPT_CHARACTERS = 400
_TOP_WORDS = 12
_SERIOUS_SECOND = 1 / 3


@dataclass(frozen=True)
class Example:
    id: str
    explanation: Explanation
    is_cut: bool
    runner_up: str
    runner_up_share: float


def fit_report(evidence: Evidence, outcomes: Sequence[TopicOutcome]) -> str:
    fitted, assignments = evidence.fitted, evidence.assignments
    quoted = evidence.as_learned
    sizes, positions = assignments.sizes(), quoted.assignments.positions()
    by_topic = {outcome.topic: outcome for outcome in outcomes}
    overlap = second_choices(quoted.probabilities)
    each = max(1, min(3, _MOST_EXAMPLES // (2 * len(fitted.names))))
    topics = describe_topics(fitted)
    for position, topic in enumerate(topics):
        typical, borderline = _example_rows(quoted, np.flatnonzero(positions == position), each)
        nearest = [k for k in np.argsort(-overlap[position], kind="stable") if k != position][:3]
        topic |= {
            "size": sizes[topic["name"]],
            "outcome": by_topic.get(topic["name"]),
            "related": [
                (fitted.names[k], overlap[position, k]) for k in nearest if overlap[position, k] >= 0.01
            ],
            "typical": [_example(quoted, row) for row in typical],
            "borderline": [_example(quoted, row) for row in borderline],
        }
    examples = [example.explanation for topic in topics for example in topic["typical"]]
    return render(
        "report.html",
        topics=topics,
        documents=len(assignments),
        passages=0 if quoted is evidence else len(quoted.assignments),
        unsorted={name: size for name, size in sizes.items() if name not in fitted.names},
        confident=float((evidence.probabilities.max(axis=1) >= 0.8).sum() / max(len(assignments), 1)),
        overlap=overlap if len(topics) <= _MOST_TOPICS_IN_A_GRID else None,
        has_word_topics=any(any(True for _ in example) for example in examples),
        curves=training_curves(fitted.history),
        parameters=fitted.provenance["parameters"],
        language=fitted.vocabulary.rules.language,
        words=len(fitted.vocabulary),
        version=__version__,
    )


def describe_topics(fitted: Fit) -> list[dict[str, Any]]:
    """Each topic's name, and its top words with whether each is a seed."""
    topics = []
    for position, name in enumerate(fitted.names):
        words, seeds = fitted.ranked_words(position, _TOP_WORDS), fitted.typed_seeds(position)
        spelled = zip(fitted.spell(position, words), (word in seeds for word in words), strict=True)
        topics.append({"name": name, "position": position, "words": list(spelled)})
    return topics


def second_choices(proportions: NDArray[np.float32]) -> NDArray[np.float64]:
    """Topics x topics: the share of the row's documents for which the column's topic is a serious second."""
    sample, topics = proportions[:: 1 + len(proportions) // 100_000], proportions.shape[1]
    order = np.argsort(-sample, axis=1, kind="stable")[:, :2]
    shares = np.take_along_axis(sample, order, axis=1)
    is_serious = (shares[:, -1] >= _SERIOUS_SECOND * shares[:, 0]) & (topics > 1)
    table = np.zeros((topics, topics))
    np.add.at(table, (order[:, 0], order[:, -1]), is_serious)
    return table / np.bincount(order[:, 0], minlength=topics).clip(1)[:, None]


def _example_rows(evidence: Evidence, rows: NDArray[np.intp], count: int) -> tuple[list[int], list[int]]:
    """The surest documents, and those with the strongest second topic: of ordinary length, no copies."""
    counts, rows = evidence.assignments.counts, rows[:: 1 + len(rows) // 20_000]
    if len(rows) > 20 * count:
        lengths = counts.matrix.indptr[rows + 1] - counts.matrix.indptr[rows]
        shortest, longest = np.quantile(lengths, [0.2, 0.7], method="nearest")
        rows = rows[(lengths >= shortest) & (lengths <= longest)]
    best_two = np.sort(evidence.assignments.probabilities[rows], axis=1)[:, -2:]
    chosen: dict[str, int] = {}
    found = []
    for scores, wanted in ((best_two[:, -1], min(count, (len(rows) + 1) // 2)), (best_two[:, 0], count)):
        before = len(chosen)
        for row in rows[np.argsort(-scores, kind="stable")[:100]].tolist():
            if len(chosen) < before + wanted:
                chosen.setdefault(counts.source.text(row)[:_EXCERPT_CHARACTERS], row)
        found.append(list(chosen.values())[before:])
    return found[0], found[1]


def _example(evidence: Evidence, row: int) -> Example:
    text, chances = evidence.assignments.dataset.source.text(row), evidence.assignments.probabilities[row]
    words = " ".join(text[: 10 * _EXCERPT_CHARACTERS].split())
    excerpt = words if len(words) <= _EXCERPT_CHARACTERS else words[:_EXCERPT_CHARACTERS].rsplit(" ", 1)[0]
    names, order = evidence.fitted.names, np.argsort(-chances, kind="stable")
    explanation, second = explain(evidence.assignments, row, excerpt), order[min(1, len(order) - 1)]
    ids = evidence.assignments.dataset.ids
    name = str(row + 1 if ids is None else ids[row])[:80]
    return Example(name, explanation, len(excerpt) < len(words), names[second], float(chances[second]))
