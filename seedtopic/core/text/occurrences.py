"""Count seeds as words of their own. Where one seed stands inside a longer one, only the longer counts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.text.literals import EXACT, is_literal
from seedtopic.core.text.patterns import NUMBERED, Matcher, Patterns
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.tokenizer import Tokens

Positions = NDArray[np.intp]
Integers = NDArray[np.integer]


class _Search(NamedTuple):
    """One spelling of a seed."""

    column: int
    places: list[list[int]]
    """For each of its tokens, the words that fit."""
    own: list[int]
    """The words that are counted as the seed already."""
    length: tuple[int, int]


def count_changes(
    patterns: Patterns,
    words: Sequence[str],
    rules: TextRules,
    counts: sparse.csr_array,
    tokens: Tokens | None,
) -> sparse.csr_array:
    """What to add to the counts of each word and, in further columns, of each pattern.

    Without the order of the tokens, phrases are not found.
    """
    searches = [search for search in _searches(patterns, words, rules) if all(search.places)]
    if tokens is None:
        searches = [search for search in searches if len(search.places) == 1]
    searches = _worth_making(searches, len(words))
    shape = counts.shape[0], len(words) + len(patterns)
    if not searches:
        return sparse.csr_array(shape, dtype=np.float32)
    # In a matrix, each entry stands for its word as often as it says.
    ids, offsets = (counts.indices, counts.indptr) if tokens is None else (tokens.ids, tokens.offsets)
    starts = _starts(searches, ids, offsets, len(words))
    covered = _covered(searches, starts, len(ids)) if rules.edition > 1 else [s < 0 for s in starts]
    changes = []
    for search, found, lost in zip(searches, starts, covered, strict=True):
        is_own = np.isin(ids[found], search.own)
        gained, taken = found[~is_own & ~lost], found[is_own & lost]
        changes += [(gained, np.full(len(gained), len(words) + search.column), np.ones(len(gained)))]
        changes += [(taken, ids[taken], -np.ones(len(taken)))]
    places, columns, signs = map(np.concatenate, zip(*changes, strict=True))
    values = (signs * (counts.data[places] if tokens is None else 1)).astype(np.float32)
    return sparse.csr_array((values, (_documents(places, offsets), columns)), shape)


def _searches(patterns: Patterns, words: Sequence[str], rules: TextRules) -> Iterator[_Search]:
    spellings = {term: _spellings(tokens, rules) for term, tokens in patterns.items()}
    matcher, every = Matcher(words, rules), [tokens for some in spellings.values() for tokens in some]
    alone = matcher.forms((tokens[0] for tokens in every if len(tokens) == 1), alone=True)
    in_phrase = matcher.forms((token for tokens in every if len(tokens) > 1 for token in tokens), alone=False)
    for term in patterns:
        if is_literal(term, rules):
            alone[term] = [at for at in matcher.forms([term], alone=True)[term] if words[at] == term]
            # `=Apple` has taken the place of "apple", which a longer seed may need.
            if len(parts := rules.split(term.removeprefix(EXACT))) == 1 and parts[0] in in_phrase:
                in_phrase[parts[0]] = [*in_phrase[parts[0]], *alone[term]]
    seen = set()
    for column, (term, key) in enumerate(zip(patterns, rules.keys(list(patterns)), strict=True)):
        for tokens in spellings[term] if key not in seen else ():
            places = [(alone if len(tokens) == 1 else in_phrase)[token] for token in tokens]
            own = [at for at in places[0] if len(tokens) == 1 and rules.keys([words[at]])[0] == key]
            yield _Search(column, places, own, (len(tokens), len(" ".join(tokens).replace("*", ""))))
        seen.add(key)


def _spellings(tokens: Sequence[str], rules: TextRules) -> list[Sequence[str]]:
    """`covid-19` and `covid 19` each find the other."""
    if rules.edition == 1 or rules.tokens == "whitespace":
        return [tokens]
    apart: list[str] = []
    for token in tokens:
        apart += numbered.groups() if (numbered := NUMBERED.fullmatch(token)) else [token]
    joined: list[str] = []
    for token in apart:
        if joined and NUMBERED.fullmatch(f"{joined[-1]}-{token}"):
            token = f"{joined.pop()}-{token}"
        joined.append(token)
    return [apart] if apart == joined else [apart, joined]


def _worth_making(searches: list[_Search], words: int) -> list[_Search]:
    """Most seeds are one word that no other seed touches, and are counted already."""
    touches = np.zeros(words, int)
    for search in searches:
        for fitting in search.places:
            touches[fitting] += 1
    return [s for s in searches if s.places != [s.own] or touches[s.own].max() > 1]


def _starts(searches: list[_Search], ids: Integers, offsets: Integers, words: int) -> list[Positions]:
    """Where each search succeeds. The whole corpus is scanned only once."""
    is_first = np.zeros(words, bool)
    for search in searches:
        is_first[search.places[0]] = True
    candidates = np.flatnonzero(is_first[ids])
    by_word = sparse.csr_array(
        (np.ones(len(candidates), bool), (ids[candidates], candidates)), (words, len(ids))
    )
    found = []
    for search in searches:
        starts = by_word[search.places[0]].indices.astype(np.intp)
        if len(search.places) > 1:
            starts = starts[starts + len(search.places) <= offsets[_documents(starts, offsets) + 1]]
        for distance, fitting in enumerate(search.places[1:], start=1):
            starts = starts[np.isin(ids[starts + distance], fitting)]
        found.append(starts)
    return found


def _covered(searches: list[_Search], starts: list[Positions], tokens: int) -> list[NDArray[np.bool_]]:
    """Whether each occurrence lies inside one of a longer seed."""
    reach = np.zeros(tokens, np.int32)  # from each token, how far the longer seeds over it go on
    covered = {}
    for length in sorted({search.length for search in searches}, reverse=True):
        group, span = [at for at, search in enumerate(searches) if search.length == length], length[0]
        for at in group:
            covered[at] = reach[starts[at]] >= span
        for at in group:
            for distance in range(span):
                np.maximum.at(reach, starts[at] + distance, span - distance)
    return [covered[at] for at in range(len(searches))]


def _documents(places: Positions, offsets: Integers) -> Positions:
    return np.searchsorted(offsets, places, side="right") - 1
