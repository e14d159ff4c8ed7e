"""Seeds that are more than one plain word: phrases and wildcards. Each is counted as a word of its own."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.tokenizer import CJK_RUN, Tokens, as_strings

Patterns = Mapping[str, Sequence[str]]
"""Each term with the tokens that spell it, in which `*` stands for any letters."""
_STAR = "qqstarqq"  # letters, so that a wildcard passes through the tokenizer


def find_patterns(terms: Iterable[str], rules: TextRules) -> Patterns:
    patterns = {}
    for term in terms:
        pieces = term.replace("*", _STAR).split()
        tokens = [token.replace(_STAR, "*") for piece in pieces for token in rules.split(piece)]
        if CJK_RUN.search(term):
            tokens = [token for token in tokens if token != "*"]
        if rules.tokens == "segments" and len(tokens) == 1 and CJK_RUN.fullmatch(term.strip("*")):
            # The segmenter joins a word to its neighbours in some sentences, as "bank" in "Bank of China".
            tokens = [f"*{tokens[0]}*"]
        if tokens and (tokens != [term] or "*" in term):
            patterns[term] = tokens
    return patterns


class Matcher:
    """Finds patterns among some words."""

    def __init__(self, words: Sequence[str], rules: TextRules) -> None:
        self._rules = rules
        self._words = as_strings(words)
        self._keys = as_strings(rules.keys(words)) if rules.stem else self._words

    def fits(self, token: str) -> NDArray[np.bool_]:
        if "*" in token:
            found = pc.match_like(self._words, re.sub(r"[%_\\]", r"\\\g<0>", token).replace("*", "%"))
        else:
            found = pc.equal(self._keys, self._rules.keys([token])[0])
        return found.to_numpy(zero_copy_only=False)

    def count(self, patterns: Patterns, counts: sparse.csr_array, tokens: Tokens | None) -> sparse.csr_array:
        """Documents x patterns. Without the order of the tokens, phrases are not found."""
        rows, columns, values = [np.empty(0, int)], [np.empty(0, int)], [np.empty(0, np.float32)]
        for column, (term, spelling) in enumerate(patterns.items()):
            places = [self.fits(token) for token in spelling]
            if not all(place.any() for place in places) or (tokens is None and len(places) > 1):
                continue
            if tokens and len(places) > 1:
                rows.append(tokens.documents_with(places))
                values.append(np.ones(len(rows[-1]), np.float32))
            else:
                # A word that is spelled as the term has the term's column already.
                others = places[0] & pc.not_equal(self._words, term).to_numpy(zero_copy_only=False)
                totals = counts @ others.astype(np.float32)
                rows.append(np.flatnonzero(totals))
                values.append(totals[rows[-1]])
            columns.append(np.full(len(rows[-1]), column))
        cells = np.concatenate(rows), np.concatenate(columns)
        return sparse.csr_array((np.concatenate(values), cells), (counts.shape[0], len(patterns)))
