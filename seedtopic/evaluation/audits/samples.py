"""Read a filled-in sample back, and refuse one that cannot give valid intervals."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import pdtrc

from seedtopic.core.assignments import Assignments
from seedtopic.core.files.label_files import LabelRow, label_rows
from seedtopic.core.label_matching import documents_named, topics_named
from seedtopic.core.labelled import topic_flags
from seedtopic.errors import SeedTopicError, quoted, warn
from seedtopic.evaluation.audits.drawing import Draw, Rows, given_topics, unlabelled_rows
from seedtopic.evaluation.audits.intervals import Design

logger = logging.getLogger(__name__)
_BEYOND_CHANCE = 0.001
_AGAIN = "Draw a new sample with `audit --count`."


@dataclass(frozen=True, eq=False)
class Sample:
    rows: Rows
    design: Design
    flags: NDArray[np.bool_]
    """Sampled documents x (named topics + 1): what the user said."""
    counts: NDArray[np.bool_]
    """Whether the fit had no label for the document."""
    unknown: NDArray[np.bool_]
    """Whether it is missing for a reason that may depend on its answer."""

    @classmethod
    def read(cls, sample: Any, assignments: Assignments) -> "Sample":
        given = [row for row in label_rows(sample) if row.topic or row.draw or str(row.id)]
        if not any(row.topic for row in given):
            raise SeedTopicError("The sample has no labels yet. Fill in its column topic.")
        if any(row.suggested and not row.draw for row in given):
            raise SeedTopicError(f"These labels are from a review, which is no random sample. {_AGAIN}")
        rows, population = np.array(documents_named(given, assignments.dataset)), unlabelled_rows(assignments)
        if any(row.draw for row in given):
            draws = _draws(given, rows, assignments)
            # The order was random, so whoever stopped early has labelled a smaller sample.
            last = max(draw.position for draw, row in zip(draws, given, strict=True) if row.topic)
            kept = sorted(
                (at for at, draw in enumerate(draws) if draw.position <= last), key=draws.__getitem__
            )
            given, rows = [given[at] for at in kept], rows[kept]
            design, counts = _as_drawn([draws[at] for at in kept], len(population)), np.isin(rows, population)
            labelled_since = draws[0].population - len(population)
        else:
            kept = np.flatnonzero(np.isin(rows, population)).tolist()
            given, rows, labelled_since = [given[at] for at in kept], rows[kept], 0
            design, counts = _by_answer(given, rows, assignments, population), np.ones(len(rows), bool)
        unknown = _unknown(given, counts, labelled_since / len(assignments))
        if not (counts & ~unknown).any():
            raise SeedTopicError(f"The fit had labels for all of the sample's documents. {_AGAIN}")
        return cls(rows, design, _flags(given, assignments.fit.named_topics), counts, unknown)

    @property
    def shares(self) -> NDArray[np.float64]:
        """A document with several topics counts equally for each."""
        return self.flags / self.flags.sum(axis=1, keepdims=True)


def _draws(given: Sequence[LabelRow], rows: Rows, assignments: Assignments) -> list[Draw]:
    texts = map(assignments.dataset.source.text, rows.tolist())
    read = [Draw.from_code(row.draw or "", text) for row, text in zip(given, texts, strict=True)]
    if strange := [str(row.id) for row, draw in zip(given, read, strict=True) if draw is None]:
        raise SeedTopicError(
            f"The sample's rows {quoted(strange)} were not drawn from these documents, or their column draw "
            "has changed. Give the file as `audit --count` wrote it, with only the topics filled in."
        )
    draws = list(filter(None, read))
    if len({draw[-3:] for draw in draws}) > 1 or len({draw.position for draw in draws}) < len(draws):
        raise SeedTopicError("The sample repeats a row, or joins several samples. Give one, as it was drawn.")
    if draws[0].documents != len(assignments):
        raise SeedTopicError(
            f"The sample was drawn from {draws[0].documents:,} documents, not {len(assignments):,}. "
            "Give the same documents, or draw a new sample."
        )
    return draws


def _as_drawn(draws: Sequence[Draw], population: int) -> Design:
    """A fit with fewer labels than the one that drew the sample has documents that the draw passed over."""
    if deleted := draws[-1].position + 1 - len(draws):
        raise SeedTopicError(
            f"{deleted:,} rows of the sample have been deleted, so the rest is not random. "
            "Put them back, if need be with an empty topic."
        )
    _, first, strata = np.unique([draw.stratum for draw in draws], return_index=True, return_inverse=True)
    sizes = np.array([draws[at].stratum_size for at in first])
    return Design(strata, sizes, max(population, draws[0].population) - int(sizes.sum()))


def _by_answer(given: Sequence[LabelRow], rows: Rows, assignments: Assignments, population: Rows) -> Design:
    """This is valid for a plain random sample, and for one that was drawn with this very model."""
    times = Counter(rows.tolist())
    if repeated := [str(row.id) for row, at in zip(given, rows.tolist(), strict=True) if times[at] > 1]:
        raise SeedTopicError(
            f"The sample repeats the ids {quoted(dict.fromkeys(repeated))}. Keep one row each."
        )
    warn("The sample has no column draw. The intervals hold only if its documents were drawn at random.")
    topics = given_topics(assignments)
    present, strata = np.unique(topics[rows], return_inverse=True)
    sizes = np.bincount(topics[population])[present]
    return Design(strata, sizes, len(population) - int(sizes.sum()))


def _unknown(
    given: Sequence[LabelRow], counts: NDArray[np.bool_], labelled_since: float
) -> NDArray[np.bool_]:
    """`labelled_since` is the share of the documents that got a label after the draw."""
    skipped = counts & np.array([not row.topic for row in given], bool)
    if skipped.any():
        ids = [str(given[at].id) for at in np.flatnonzero(skipped).tolist()]
        warn(
            f"{len(ids):,} rows of the sample were skipped: {quoted(ids)}. The intervals allow for any "
            "answer there, so filling them in makes them narrower."
        )
    if not (learned := int((~counts).sum())):
        return skipped
    logger.info("%s documents of the sample are left out, since the fit had their labels", f"{learned:,}")
    # Small topics are drawn more often, and labelled more often. Hence twice the plain chance.
    if pdtrc(learned - 1, 2 * len(given) * max(labelled_since, 0)) > _BEYOND_CHANCE:
        return skipped
    warn(
        f"The fit learned from {learned:,} documents of this sample. If those were its errors, the rest "
        f"looks too good, so the intervals allow for any answer there. {_AGAIN}"
    )
    return skipped | ~counts


def _flags(given: Sequence[LabelRow], names: Sequence[str]) -> NDArray[np.bool_]:
    read, new_topics = topics_named((row.topic for row in given if row.topic), names)
    if new_topics:
        warn(f"The model has no topics {quoted(new_topics)}. In the sample, they count as other.")
    return topic_flags([read.get(row.topic, ()) for row in given], names)
