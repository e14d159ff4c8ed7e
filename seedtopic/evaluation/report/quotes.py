"""Quote a document: the stretch that says most about its topic, with the reasons marked."""

import re
from bisect import bisect_right
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import islice

from seedtopic.core.assignments import Assignments, Status
from seedtopic.core.text.rules import TextRules
from seedtopic.evaluation.explanation import Reasoner
from seedtopic.evaluation.marking import Piece, Place, cut_into_pieces, find_terms
from seedtopic.evaluation.report.rivals import runners_up

EXCERPT_CHARACTERS = 400
_MOST_MARKED_CHARACTERS = 50_000
_MOST_HITS_A_TERM = 20


@dataclass(frozen=True)
class Excerpt:
    pieces: list[Piece]
    cut_before: bool = False
    cut_after: bool = False


@dataclass(frozen=True)
class Quote:
    id: str
    excerpt: Excerpt
    topic: str | None
    confidence: float
    deciding: list[str]
    runner_up: int | None
    """A topic's position."""
    runner_up_share: float
    """Of the document's words."""
    is_labelled: bool = False


class Quoter:
    def __init__(self, assignments: Assignments) -> None:
        self._assignments, self._reasoner = assignments, Reasoner(assignments)

    def quote(self, row: int, *, whole: bool = False, searched: Collection[str] = ()) -> Quote:
        answers, reasons = self._assignments, self._reasoner.reasons(row)
        text, rules = answers.dataset.source.text(row), answers.fit.vocabulary.rules
        shown = excerpt(text, reasons.marks, rules, None if whole else EXCERPT_CHARACTERS, searched)
        id = str(row + 1 if answers.dataset.ids is None else answers.dataset.ids[row])[:80]
        if answers.status[row] != Status.OK:
            return Quote(id, shown, None, 0, [], None, 0)
        main, names = answers.probabilities[[row]].argmax(axis=1), answers.topic_names
        [second] = runners_up(answers.proportions[[row]], main)
        return Quote(
            id,
            shown,
            names[main[0]],
            float(answers.probabilities[row].max()),
            reasons.deciding,
            int(second) if second >= 0 else None,
            float(answers.proportions[row, second]),
            reasons.is_labelled,
        )


def excerpt(
    text: str, marks: Mapping[str, str], rules: TextRules, size: int | None, searched: Collection[str] = ()
) -> Excerpt:
    """About `size` characters around the `searched` strings, or else around the terms of `marks`."""
    start, stop = 0, len(text)
    if size is not None:
        text = " ".join(text.split())
        start, stop = _best_stretch(text, searched or [term.strip("*=-") for term in marks], size)
    shown = text[start:stop]
    found = [Place(*hit.span(), "found") for term in searched for hit in _plainly(term).finditer(shown)]
    places = [*found, *find_terms(shown[:_MOST_MARKED_CHARACTERS], marks, rules)]
    return Excerpt(cut_into_pieces(shown, places), start > 0, stop < len(text))


def _best_stretch(text: str, terms: Collection[str], size: int) -> tuple[int, int]:
    """The one with the most different terms. A plain search will do here, and is faster than tokenizing."""
    if len(text) <= size:
        return 0, len(text)
    lead = size // 5
    hits = sorted(
        (hit.start(), term)
        for term in terms
        for hit in islice(_plainly(term).finditer(text), _MOST_HITS_A_TERM)
    )

    def variety(first: int) -> int:
        last = bisect_right(hits, hits[first][0] + size - 2 * lead, key=lambda hit: hit[0])
        return len({term for _, term in hits[first:last]})

    anchor = hits[max(range(len(hits)), key=variety)][0] if hits else 0
    start = max(0, min(anchor - lead, len(text) - size))
    stop = start + size
    # Cut between words, where the script has spaces.
    if start > 0:
        start = text.find(" ", start - 1, min(anchor, start + lead)) + 1 or start
    if stop < len(text) and (space := text.rfind(" ", stop - lead, stop + 1)) > 0:
        stop = space
    return start, stop


def _plainly(term: str) -> re.Pattern[str]:
    return re.compile(re.escape(term), re.IGNORECASE)
