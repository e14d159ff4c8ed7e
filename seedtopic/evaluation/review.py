"""The documents to label next."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from seedtopic.core.assignments import Assignments, Status
from seedtopic.core.files.label_files import label_rows, to_fill_in
from seedtopic.core.fitted import Fit
from seedtopic.core.kinds import Pool, ReviewStrategy
from seedtopic.core.label_matching import documents_named, id_texts
from seedtopic.core.labelled import text_digest
from seedtopic.core.names import with_other
from seedtopic.errors import SeedTopicError, did_you_mean, warn
from seedtopic.registry import entries, from_spec

Strategy = str | ReviewStrategy | None
"""By default, that of the fit's config."""


def choose_strategy(strategy: Strategy, fitted: Fit) -> ReviewStrategy:
    strategy = strategy or from_spec(fitted.provenance.get("review")) or "CloseCalls"
    if isinstance(strategy, ReviewStrategy):
        return strategy
    known = {entry.name: entry.cls for entry in entries("review")}
    if strategy not in known:
        raise SeedTopicError(
            f"There is no review strategy {strategy!r}.{did_you_mean(str(strategy), known)} "
            f"Use one of: {', '.join(known)}."
        )
    return known[strategy]()


def rows_to_review(
    assignments: Assignments, count: int, labelled: Iterable[int] = (), strategy: Strategy = None
) -> NDArray[np.intp]:
    """None is empty or has the text of another, or of one that is `labelled` here or was in the fit."""
    fitted, source = assignments.fit, assignments.dataset.source
    known = np.union1d(fitted.known_labels.among(assignments.dataset).rows, np.fromiter(labelled, np.intp))
    first_with_text: dict[str, int] = {}
    for row in [*known.tolist(), *np.flatnonzero(assignments.status != Status.EMPTY).tolist()]:
        first_with_text.setdefault(text_digest(source.text(row)), row)
    rows = np.setdiff1d(np.fromiter(first_with_text.values(), np.intp), known)
    if not len(rows):
        raise SeedTopicError("There is nothing left to review: every document is labelled or empty.")
    if len(rows) < count:
        warn(f"Only {len(rows):,} different documents are left to review.")
    named, free = np.split(assignments.probabilities[rows], [len(fitted.named_topics)], axis=1)
    pooled = np.column_stack([named, free.max(axis=1)]) if free.size else named
    matrix = fitted.vocabulary.align(assignments.counts)
    pool = Pool(pooled / pooled.sum(axis=1, keepdims=True), matrix[rows], matrix[known])
    random = np.random.default_rng([fitted.provenance["parameters"]["random_state"], len(known)])
    return rows[choose_strategy(strategy, fitted)(pool, min(count, len(rows)), random)]


def review_table(assignments: Assignments, count: int, labels: Any, strategy: Strategy) -> pa.Table:
    """`id`, `text`, an empty `topic`, and the model's answer as `suggested`."""
    filled = [] if labels is None else [row for row in label_rows(labels) if row.topic]
    rows = rows_to_review(assignments, count, documents_named(filled, assignments.dataset), strategy)
    ids, chosen = id_texts(assignments.dataset), rows.tolist()
    *named, other = with_other(assignments.fit.named_topics)
    suggested = [topic if topic in named else other for topic in assignments.topics()[rows]]
    texts = [assignments.dataset.source.text(row) for row in chosen]
    return to_fill_in([ids[row] for row in chosen], texts, suggested=suggested)
