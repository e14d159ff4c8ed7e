"""How well a topic's top words belong together, and how far topics differ."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt
from scipy import sparse

from seedtopic.core.text.vocabulary import Sequences
from seedtopic.evaluation.evidence import Evidence, Metric, Scores
from seedtopic.registry import register

_MOST_DOCUMENTS_IN_ORDER = 100_000


@register("metric", "Npmi")
class Npmi(Metric):
    """`npmi` by the SeededNTM paper's protocol: over a topic's seeds and its best `others` further words.

    A free topic has 5 more in place of seeds. Probabilities are shares of documents.
    """

    scores = ("npmi",)

    def __init__(self, others: PositiveInt = 10) -> None:
        super().__init__()
        self.others = others

    def forward(self, evidence: Evidence) -> Scores:
        fitted = evidence.fitted
        seeded = len(fitted.seeds.topics)
        topics = [fitted.describe(k, self.others + 5 * (k >= seeded)) for k in range(len(fitted.names))]
        return {"npmi": npmi(evidence.matrix, topics) if evidence.matrix.nnz else None}


@register("metric", "CV")
class CV(Metric):
    """`c_v` (Röder et al. 2015) over each topic's top `words`, in sliding windows of the model's words.

    It needs the order of the words, so it has no value for a count matrix.
    """

    scores = ("c_v",)

    def __init__(self, words: Annotated[int, Field(ge=2, le=60)] = 10, window: PositiveInt = 110) -> None:
        super().__init__()
        self.words = words
        self.window = window

    def forward(self, evidence: Evidence) -> Scores:
        fitted = evidence.fitted
        sequences = fitted.vocabulary.sequences(evidence.at_most(_MOST_DOCUMENTS_IN_ORDER).assignments.counts)
        if sequences is None or not (sequences.words >= 0).any():
            return {"c_v": None}
        # Phrases and wildcards have no place of their own in the order.
        unplaced = (term for term, tokens in fitted.patterns.items() if tokens != [term] or "*" in term)
        skipped = set(map(fitted.vocabulary.find, unplaced))
        ranked = (fitted.ranked_words(k, self.words + len(skipped)) for k in range(len(fitted.names)))
        topics = [[word for word in words if word not in skipped][: self.words] for words in ranked]
        return {"c_v": c_v(sequences, topics, self.window)}


@register("metric", "Diversity")
class Diversity(Metric):
    """`diversity`: the share of distinct words among all the topics' top `words`."""

    scores = ("diversity",)

    def __init__(self, words: PositiveInt = 25) -> None:
        super().__init__()
        self.words = words

    def forward(self, evidence: Evidence) -> Scores:
        topics = [evidence.fitted.ranked_words(k, self.words) for k in range(len(evidence.fitted.names))]
        return {"diversity": diversity(topics)}


def npmi(counts: sparse.csr_array, topics: Sequence[Sequence[int]]) -> float | None:
    """Mean over topics of the mean NPMI over pairs of their words."""
    used = sorted({word for words in topics for word in words})
    presence = sparse.csc_array(counts[:, used] > 0, dtype=np.float64)
    means = []
    for words in topics:
        if len(words) > 1:
            columns = presence[:, np.searchsorted(used, words)]
            scores = npmi_table((columns.T @ columns).toarray() / counts.shape[0])
            means.append(scores[np.triu_indices(len(words), k=1)].mean())
    return float(np.mean(means)) if means else None


def npmi_table(joint: NDArray[np.float64], smoothing: float = 0.0) -> NDArray[np.float64]:
    """From joint shares, with each word's own on the diagonal.

    A pair that is always there scores 1. One that never meets scores -1, or more with `smoothing`.
    """
    apart = np.outer(joint.diagonal(), joint.diagonal())
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.log((joint + smoothing) / apart) / -np.log(joint + smoothing)
    return np.select([(joint + smoothing == 0) | (apart == 0), joint == 1], [-1, 1], scores)


def c_v(sequences: Sequences, topics: Sequence[Sequence[int]], window: int) -> float | None:
    """The mean cosine between each word's NPMI vector and the topic's. Absent words are left out."""
    means = []
    for joint in window_shares(sequences, topics, window):
        if (occurs := joint.diagonal() > 0).sum() > 1:
            vectors = npmi_table(joint[occurs][:, occurs], smoothing=1e-12)
            total = vectors.sum(axis=0)
            lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(total)
            means.append((vectors @ total / lengths.clip(1e-30)).mean())
    return float(np.mean(means)) if means else None


def window_shares(
    sequences: Sequences, topics: Sequence[Sequence[int]], window: int
) -> list[NDArray[np.float64]]:
    """For each topic, the share of windows that hold each pair of its words. A short document is one window.

    No window is formed: a token covers a run of windows, and the runs are overlaid.
    """
    known = sequences.words >= 0
    offsets = np.concatenate([[0], np.cumsum(known)])[sequences.offsets]
    tokens, windows = sequences.words[known], np.maximum(np.diff(offsets) - window + 1, 1)
    first_window = np.cumsum(windows) - windows
    places = np.flatnonzero(np.isin(tokens, [word for words in topics for word in words]))
    places = places[np.argsort(tokens[places], kind="stable")]
    words, documents = tokens[places], np.searchsorted(offsets, places, side="right") - 1
    inside = places - offsets[documents]
    starts = first_window[documents] + np.maximum(inside - window + 1, 0)
    stops = first_window[documents] + np.minimum(inside + 1, windows[documents])
    # A word's runs must not overlap one another.
    starts[1:] = np.where(words[1:] == words[:-1], np.maximum(starts[1:], stops[:-1]), starts[1:])

    shares = []
    for topic in topics:
        runs = [slice(*np.searchsorted(words, [word, word + 1])) for word in topic]
        edges = np.concatenate([[0], *(side[run] for side in (starts, stops) for run in runs)])
        flags = np.repeat(1 << np.arange(len(topic)), [run.stop - run.start for run in runs])
        order = np.argsort(edges, kind="stable")
        sets, which = np.unique(
            np.cumsum(np.concatenate([[0], flags, -flags])[order])[:-1], return_inverse=True
        )
        holds = (sets[:, None] >> np.arange(len(topic))) & 1
        shares.append((holds.T * np.bincount(which, np.diff(edges[order]))) @ holds / windows.sum())
    return shares


def diversity(topics: Sequence[Sequence[int]]) -> float:
    return len({word for words in topics for word in words}) / sum(map(len, topics))
