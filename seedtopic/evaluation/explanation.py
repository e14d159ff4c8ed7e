"""Why a document got its topic: the words that decided it, and the model's posterior for each word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.assignments import Assignments, Status
from seedtopic.core.dataset import Dataset
from seedtopic.core.fitted import Fit
from seedtopic.core.text.counting import rename_columns
from seedtopic.core.text.literals import Literals
from seedtopic.core.text.patterns import Matcher
from seedtopic.evaluation.marking import Piece, cut_into_pieces, find_terms
from seedtopic.evaluation.report.page import render

_MOST_DECIDING, _MOST_CANDIDATES = 5, 40
_MOST_CANDIDATES_OF_A_TEXT = 10  # a model that reads texts is slow to score each one again
_OF_THE_STRONGEST = 0.25


class Span(NamedTuple):
    text: str
    topic: str | None = None
    """None for what the model does not read, such as spaces and stop words."""
    probability: float | None = None


@dataclass(frozen=True)
class Explanation:
    """Iterating gives the words that have a topic. A notebook marks the deciding words in the text."""

    topic: str
    confidence: float
    spans: list[Span]
    """All of the text, in order."""
    topic_names: Sequence[str]
    deciding: list[str]
    """The few words whose removal would cost the topic most, the strongest first."""
    pieces: list[Piece]
    """All of the text, with those words and the topic's seeds marked."""

    def __iter__(self) -> Iterator[Span]:
        return (span for span in self.spans if span.topic is not None)

    def _repr_html_(self) -> str:
        return render("explanation.html", explanation=self)


class Reasons(NamedTuple):
    deciding: list[str]
    seeds: list[str]
    """Those of its topic's seeds that the document holds."""
    is_labelled: bool = False
    """Then its label decided, and no word did."""

    @property
    def marks(self) -> dict[str, str]:
        """The kind of mark for each term."""
        return dict.fromkeys(self.deciding, "deciding") | dict.fromkeys(self.seeds, "seed")


class Reasoner:
    """Finds the words that decided a document, by scoring it again without each of them."""

    def __init__(self, assignments: Assignments) -> None:
        self._assignments, self._fitted = assignments, assignments.fit
        self._counts = assignments.counts
        self._columns = self._fitted.vocabulary.columns_of(self._counts)

    def reasons(self, row: int) -> Reasons:
        if self._assignments.status[row] != Status.OK:
            return Reasons([], [])
        fitted, topic = self._fitted, int(self._assignments.probabilities[row].argmax())
        if len(fitted.known_labels.among(Dataset([self._counts.source.text(row)])).rows):
            return Reasons([], [], is_labelled=True)
        document = rename_columns(
            self._counts.matrix, self._columns, len(fitted.vocabulary), slice(row, row + 1)
        )
        ranked = np.argsort(-fitted.word_scores[document.indices, topic], kind="stable")
        most = _MOST_CANDIDATES_OF_A_TEXT if "texts" in fitted.model.uses else _MOST_CANDIDATES
        deciding = self._costliest(document, topic, document.indices[ranked[:most]])
        seeds = fitted.seeds.located(fitted.names[topic], fitted.vocabulary)
        return Reasons(
            [fitted.vocabulary.words[word] for word in deciding[:_MOST_DECIDING]],
            [fitted.vocabulary.words[word] for word in document.indices.tolist() if word in seeds],
        )

    def _costliest(
        self, document: sparse.csr_array, topic: int, candidates: NDArray[np.int32]
    ) -> NDArray[np.int32]:
        if document.nnz < 2:
            return candidates
        # The first variant is the whole document, and each other lacks one candidate.
        variants = document[np.zeros(1 + len(candidates), np.intp)]
        variants.data[variants.indices == np.append(-1, candidates).repeat(document.nnz)] = 0
        variants.eliminate_zeros()
        chances = self._fitted.proportions(variants).astype(np.float64) + 1e-30
        log_odds = np.log(chances[:, topic] / np.delete(chances, topic, axis=1).sum(axis=1).clip(1e-30))
        costs = log_odds[0] - log_odds[1:]
        order = np.argsort(-costs, kind="stable")
        return candidates[order[costs[order] > max(_OF_THE_STRONGEST * costs.max(), 0)]]


@torch.no_grad()
def explain(assignments: Assignments, row: int, text: str) -> Explanation:
    """Of this row's text, or a part of it. Only a model with a posterior for each word gives words topics."""
    fitted, proportions, probabilities = (
        assignments.fit,
        assignments.proportions[row],
        assignments.probabilities[row],
    )
    topic = fitted.names[probabilities.argmax()] if assignments.status[row] == Status.OK else ""
    pieces = list(Literals(fitted.patterns, fitted.vocabulary.rules).spans(text))
    spans = [Span(piece) for piece, _ in pieces]
    positions = _positions(fitted, [word or "" for _, word in pieces])
    known = np.flatnonzero(positions >= 0)
    if topic and len(known):
        theta = torch.as_tensor(proportions, device=fitted.device).expand(len(known), -1)
        posterior = fitted.model.word_topics(theta, torch.as_tensor(positions[known], device=fitted.device))
        if posterior is not None:
            for at, probability, best in zip(
                known, *(side.tolist() for side in posterior.max(1)), strict=True
            ):
                spans[at] = Span(spans[at].text, fitted.names[best], probability)
    reasons = Reasoner(assignments).reasons(row)
    marked = cut_into_pieces(text, find_terms(text, reasons.marks, fitted.vocabulary.rules))
    confidence = float(probabilities.max()) if topic else 0.0
    return Explanation(topic, confidence, spans, fitted.names, reasons.deciding, marked)


def _positions(fitted: Fit, words: list[str]) -> NDArray[np.int32]:
    """A word that the vocabulary lacks can still be read through a wildcard."""
    positions, matcher = fitted.vocabulary.find_all(words), Matcher(words, fitted.vocabulary.rules)
    for term, spelling in fitted.patterns.items():
        if len(spelling) == 1 and (position := fitted.vocabulary.find(term)) is not None:
            positions[(positions < 0) & matcher.fits(spelling[0])] = position
    return positions
