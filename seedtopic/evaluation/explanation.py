"""Why a document got its topic: the model's posterior for each of its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from seedtopic.core.assignments import Assignments, Status
from seedtopic.core.fitted import Fit
from seedtopic.core.text.literals import Literals
from seedtopic.core.text.patterns import Matcher
from seedtopic.evaluation.report.page import render


class Span(NamedTuple):
    text: str
    topic: str | None = None
    """None for what the model does not read, such as spaces and stop words."""
    probability: float | None = None


@dataclass(frozen=True)
class Explanation:
    """Iterating gives the words that have a topic. A notebook shows the text in colour."""

    topic: str
    confidence: float
    spans: list[Span]
    """All of the text, in order."""
    topic_names: Sequence[str]

    def __iter__(self) -> Iterator[Span]:
        return (span for span in self.spans if span.topic is not None)

    def _repr_html_(self) -> str:
        return render("explanation.html", explanation=self)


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
    return Explanation(topic, float(probabilities.max()) if topic else 0.0, spans, fitted.names)


def _positions(fitted: Fit, words: list[str]) -> NDArray[np.int32]:
    """A word that the vocabulary lacks can still be read through a wildcard."""
    positions, matcher = fitted.vocabulary.find_all(words), Matcher(words, fitted.vocabulary.rules)
    for term, spelling in fitted.patterns.items():
        if len(spelling) == 1 and (position := fitted.vocabulary.find(term)) is not None:
            positions[(positions < 0) & matcher.fits(spelling[0])] = position
    return positions
