"""Draw an audit's sample. A code in each row says how it was drawn, and hides the model's answer."""

import hashlib
import struct
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from seedtopic.core.assignments import Assignments
from seedtopic.core.files.label_files import to_fill_in
from seedtopic.core.label_matching import id_texts
from seedtopic.core.labelled import text_digest
from seedtopic.errors import SeedTopicError, warn

Rows = NDArray[np.intp]
_LEAST_PER_TOPIC = 5
_MOST_FOR_SMALL_TOPICS = 0.5
"""The share of a sample that may go to giving each topic its least."""
_STRATUM_ROWS = 10
_LAYOUT, _CHECK = struct.Struct(">6I"), b"\0\0"


class Draw(NamedTuple):
    """With this, a sample stays valid for a model that is fitted later."""

    position: int
    """In the file as it was written, from 0."""
    stratum: int
    stratum_size: int
    population: int
    """The documents that had no label."""
    documents: int
    random_state: int

    def code(self, text: str) -> str:
        """The first letter keeps a spreadsheet from reading it as a number."""
        packed = _LAYOUT.pack(*self)
        return f"d{self.position}x{_masked(packed[4:] + _CHECK, self.position, text).hex()}"

    @classmethod
    def from_code(cls, code: str, text: str) -> "Draw | None":
        """None unless the code was made for this text."""
        position, _, masked = code.strip().lower().removeprefix("d").partition("x")
        try:
            packed = _masked(bytes.fromhex(masked), int(position), text)
            draw = cls(*_LAYOUT.unpack(struct.pack(">I", int(position)) + packed[: -len(_CHECK)]))
        except (ValueError, struct.error):
            return None
        return draw if packed.endswith(_CHECK) else None


def _masked(content: bytes, position: int, text: str) -> bytes:
    mask = hashlib.shake_128(f"{position} {text_digest(text)}".encode()).digest(len(content))
    return bytes(a ^ b for a, b in zip(content, mask, strict=True))


def given_topics(assignments: Assignments) -> Rows:
    """Each document's named topic. Free topics, and none, come after the last."""
    named, positions = len(assignments.fit.named_topics), assignments.positions()
    return np.where(positions < 0, named, positions.clip(max=named))


def unlabelled_rows(assignments: Assignments) -> Rows:
    """The documents that an audit speaks of."""
    rows = np.setdiff1d(np.arange(len(assignments)), assignments.labelled_rows)
    if not len(rows):
        raise SeedTopicError("There is nothing to audit: the fit had a label for every document.")
    return rows


def draw_sample(assignments: Assignments, count: int, random_state: int) -> pa.Table:
    """`id`, `text`, an empty `topic`, and `draw`. The order is random, so the first rows are a sample too."""
    population, random = unlabelled_rows(assignments), np.random.default_rng(random_state)
    if len(population) < count:
        warn(f"Only {len(population):,} documents have no label, so the sample has them all.")
    confidence = assignments.probabilities.max(axis=1)[population]
    strata = stratify(given_topics(assignments)[population], confidence, min(count, len(population)))
    drawn = [
        (row, number, len(members))
        for number, (members, size) in enumerate(strata)
        for row in population[random.choice(members, size, replace=False)].tolist()
    ]
    drawn = [drawn[place] for place in random.permutation(len(drawn))]
    ids, texts = id_texts(assignments.dataset), [assignments.dataset.source.text(row) for row, *_ in drawn]
    codes = [
        Draw(position, number, size, len(population), len(assignments), random_state).code(texts[position])
        for position, (_, number, size) in enumerate(drawn)
    ]
    return to_fill_in([ids[row] for row, *_ in drawn], texts, draw=codes)


def stratify(topics: Rows, confidence: NDArray[np.floating], count: int) -> list[tuple[Rows, int]]:
    """Each stratum's members, and how many to draw. A large topic is cut into strata by confidence."""
    present = np.unique(topics)
    if count < 2 * len(present):  # a stratum needs two documents to show its variance
        return [(np.arange(len(topics)), count)]
    groups = [np.flatnonzero(topics == topic) for topic in present]
    strata: list[tuple[Rows, int]] = []
    for members, size in zip(groups, allocate(np.array(list(map(len, groups))), count), strict=True):
        parts = max(1, size // _STRATUM_ROWS)
        ordered = members[np.argsort(confidence[members], kind="stable")]
        sizes = map(len, np.array_split(np.arange(size), parts))
        strata += zip(np.array_split(ordered, parts), sizes, strict=True)
    return strata


def allocate(sizes: Rows, count: int) -> Rows:
    """In proportion to the sizes, but with a few for even the smallest topic."""
    least = np.clip(int(_MOST_FOR_SMALL_TOPICS * count / len(sizes)), 2, _LEAST_PER_TOPIC)
    drawn = np.minimum(sizes, least)
    for _ in range(count - drawn.sum()):
        drawn[np.where(drawn < sizes, sizes / (drawn + 0.5), 0).argmax()] += 1
    return drawn
