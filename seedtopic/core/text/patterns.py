"""How seeds are spelled in tokens, and which words fit those tokens."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from numpy.typing import NDArray

from seedtopic.core.text.languages import STEM_MARK
from seedtopic.core.text.literals import is_literal
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.segmenters import WITHOUT_SPACES, segmenter
from seedtopic.core.text.strings import as_strings
from seedtopic.core.text.tokenizer import CJK_RUN

Patterns = Mapping[str, Sequence[str]]
"""Each term with the tokens that spell it, in which `*` stands for any letters."""
NUMBERED = re.compile(r"([^\W\d]{2,})-(\d+)")
"""A token with two parts, such as `covid-19`."""
_STAR = "qqstarqq"  # letters, so that a wildcard passes through the tokenizer
_HANGUL = regex.compile(r"\p{Hangul}{2,}")


def find_patterns(terms: Iterable[str], rules: TextRules) -> Patterns:
    spellings = {term: [term] if is_literal(term, rules) else _spelling(term, rules) for term in terms}
    return {term: tokens for term, tokens in spellings.items() if tokens}


def _spelling(term: str, rules: TextRules) -> list[str]:
    pieces = term.replace("*", _STAR).split()
    tokens = [token.replace(_STAR, "*") for piece in pieces for token in rules.split(piece)]
    is_segmented = rules.tokens == "segments" and not term.isascii()
    if CJK_RUN.search(term) or (is_segmented and rules.language not in ("zh", "ja")):
        tokens = [token for token in tokens if token != "*"]
    if is_segmented and len(tokens) == 1:
        if rules.edition == 1 and CJK_RUN.fullmatch(term.strip("*")):
            return [f"*{tokens[0]}*"]
        if rules.edition > 1 and "*" in term:
            return [term]
    return tokens


class Matcher:
    """Finds the words that fit the tokens of seeds."""

    def __init__(self, words: Sequence[str], rules: TextRules) -> None:
        self._rules = rules
        self._words = words

    def fits(self, token: str) -> NDArray[np.bool_]:
        """For a seed that is this one token."""
        found = np.zeros(len(self._words), bool)
        found[self.forms([token], alone=True)[token]] = True
        return found

    def forms(self, tokens: Iterable[str], *, alone: bool) -> dict[str, list[int]]:
        """The positions of the words that fit each token. `alone` says that it is no part of a phrase."""
        found: dict[str, set[int]] = {token: set() for token in tokens}
        wanted = defaultdict(list)
        for token in found:
            if "*" in token:
                found[token].update(self._like(token))
                continue
            for key in self._keys_for(token):
                wanted[key].append(token)
            if alone and self._may_be_inside(token):
                found[token].update(at for at in self._like(f"*{token}*") if self._holds(at, token))
        keys, owners = self._keys
        hits = _true(pc.is_in(keys, as_strings(list(wanted))))
        for key, position in zip(keys.take(hits).to_pylist(), owners[hits].tolist(), strict=True):
            for token in wanted[key]:
                found[token].add(position)
        return {token: sorted(positions) for token, positions in found.items()}

    @cached_property
    def _folded(self) -> pa.StringArray:
        words = as_strings(self._words)
        may_change = pc.invert(pc.string_is_ascii(words))
        return pc.replace_with_mask(
            words, may_change, as_strings(self._fold(words.filter(may_change).to_pylist()))
        )

    @cached_property
    def _keys(self) -> tuple[pa.StringArray, NDArray[np.intp]]:
        """Every key under which a word is found, with the word's position."""
        keys = as_strings(self._fold(self._rules.keys(self._words))) if self._rules.stem else self._folded
        parts = list(self._parts()) if self._rules.edition > 1 else []
        more = as_strings(self._fold(self._rules.keys([part for part, _ in parts])))
        owners = np.concatenate([np.arange(len(keys)), np.array([at for _, at in parts], np.intp)])
        return pa.concat_arrays([keys, more]), owners

    def _parts(self) -> Iterator[tuple[str, int]]:
        for at in _true(pc.match_substring(self._folded, "-")).tolist():
            if numbered := NUMBERED.fullmatch(self._words[at]):
                yield from ((part, at) for part in numbered.groups())

    def _keys_for(self, token: str) -> Sequence[str]:
        # A stem's own stem may be shorter still, so a seed that is typed as a stem is also taken as one.
        as_stem = [token + STEM_MARK] if self._rules.stem and self._rules.edition > 1 else []
        return self._fold([*self._rules.keys([token]), *as_stem])

    def _fold(self, words: Sequence[str]) -> Sequence[str]:
        """Tokens are in lower case already. Full case folding also makes one of `ß` and `ss`."""
        if self._rules.edition == 1:
            return words
        return [word if word.isascii() or not word.islower() else word.casefold() for word in words]

    def _like(self, wildcard: str) -> list[int]:
        like = re.sub(r"[%_\\]", r"\\\g<0>", self._fold([wildcard])[0]).replace("*", "%")
        return _true(pc.match_like(self._folded, like)).tolist()

    def _may_be_inside(self, token: str) -> bool:
        """A segmenter joins a word to its neighbours at times, as "bank" in "Bank of China"."""
        rules = self._rules
        if rules.edition == 1 or rules.tokens == "whitespace" or token.isascii():
            return False
        if rules.language in WITHOUT_SPACES:
            return rules.tokens == "words"
        return bool(_HANGUL.fullmatch(token) or (rules.tokens == "segments" and CJK_RUN.fullmatch(token)))

    def _holds(self, position: int, token: str) -> bool:
        """A name means nothing but itself: India is not in Indonesia. Beijing is in "Beijing City"."""
        word = self._words[position]
        is_name = self._rules.tokens == "segments" and segmenter(self._rules.language).is_name(word)
        return not is_name or token in (word, word[:-1])


def _true(mask: pa.BooleanArray) -> NDArray[np.intp]:
    return np.flatnonzero(mask.to_numpy(zero_copy_only=False))
