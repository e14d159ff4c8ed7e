"""Find terms in a text as it was written, and cut the text into marked and plain pieces."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from seedtopic.core.text.literals import Literals
from seedtopic.core.text.patterns import Matcher, find_patterns
from seedtopic.core.text.rules import TextRules


class Place(NamedTuple):
    start: int
    stop: int
    mark: str


class Piece(NamedTuple):
    text: str
    mark: str | None = None


def find_terms(text: str, marks: Mapping[str, str], rules: TextRules) -> Iterator[Place]:
    """Where each term of `marks` stands, in any of its forms. A term may be a wildcard or a phrase."""
    patterns = find_patterns(marks, rules)
    words, bounds, done = [], [], 0
    for stretch, word in Literals(patterns, rules).spans(text) if patterns else ():
        if word is not None:
            words.append(word)
            bounds.append((done, done + len(stretch)))
        done += len(stretch)
    if not words:
        return
    tokens = (token for spelling in patterns.values() for token in spelling)
    forms = {token: set(found) for token, found in Matcher(words, rules).forms(tokens, alone=True).items()}
    for term, spelling in patterns.items():
        for first in forms[spelling[0]]:
            if all(first + distance in forms[token] for distance, token in enumerate(spelling)):
                yield Place(bounds[first][0], bounds[first + len(spelling) - 1][1], marks[term])


def cut_into_pieces(text: str, places: Iterable[Place]) -> list[Piece]:
    """All of the text. Of places that overlap, the first and then the longest is marked."""
    pieces, done = [], 0
    for start, stop, mark in sorted(places, key=lambda place: (place.start, -place.stop)):
        if start >= done:
            pieces += [Piece(text[done:start]), Piece(text[start:stop], mark)]
            done = stop
    return [piece for piece in [*pieces, Piece(text[done:])] if piece.text]
