"""Seeds that tokens cannot tell from other words: `=IT`, `.NET`, `#fail`, `A+` and emoji.

They are found in the text itself, and replaced by stand-ins that pass through the tokenizer as words.
"""

import functools
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow.compute as pc
import regex

from seedtopic.core.text.inputs import Input
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.strings import as_strings
from seedtopic.core.text.tokenizer import ENTITY, split_words

EXACT = "="
"""A term that starts with this keeps its letter case."""
DOTLESS_I = "\u0131"  # its capital is a plain I, which lower case turns into another letter
_TELLING_MARK = regex.compile(r"[\p{So}\p{Sc}]|(?<!\S)[.#@+]\w|\w[+#%](?!\S)|^\w\w?-$")
# Letters of the scripts in which words have spaces around them.
_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\u200d\ufe0f]]"
_SPECIAL = {"*": f"{_LETTER}*", " ": r"[\s\p{Pd}]+", "'": "['\u2019]", "\u2019": "['\u2019]"}
_NOT_PLAIN = regex.compile("[* '\u2019ß]|ss")
_SCANNED_ROWS = 1000
_ANY_CASE = {DOTLESS_I: f"(?-i:[{DOTLESS_I}I])", "i": "(?-i:[iI\u0130])"}


@functools.lru_cache(4096)  # it is asked of every seed for each batch of documents
def is_literal(term: str, rules: TextRules) -> bool:
    if rules.edition == 1 or term.startswith(ENTITY):
        return False
    if is_exact(term) or DOTLESS_I in term:
        return True
    if rules.tokens == "whitespace":
        return False
    # The tokenizer keeps a few marks by itself, as in `c++`.
    rest = " ".join(piece for piece in term.split() if list(split_words(piece)) != [piece])
    return bool(_TELLING_MARK.search(rest)) or not regex.search(r"\w", term)


def is_exact(term: str) -> bool:
    return term.startswith(EXACT) and any(map(str.isalpha, term))


class Literals:
    def __init__(self, terms: Iterable[str], rules: TextRules) -> None:
        # Of two that start at one place, the first wins.
        self.terms = sorted(
            (term for term in terms if is_literal(term, rules)),
            key=lambda term: (-len(term.replace("*", "")), term),
        )
        self._rules = rules
        self._finder = regex.compile("|".join(f"({_expression(term)})" for term in self.terms), regex.V1)
        self._stand_ins = {f"qqseed{number}qq": term for number, term in enumerate(self.terms, start=1)}

    def marked(self, source: Input) -> tuple[list[int], Input]:
        """The rows that may hold a literal, and those documents with stand-ins. A matrix has all its rows."""
        if source.columns is not None:
            return list(range(len(source))), Input(source.documents, True, self._in_tokens(source.columns))
        rows = list(self._candidates(source))
        if source.pretokenized:
            return rows, Input([self._in_tokens(source.documents[row]) for row in rows], pretokenized=True)
        return rows, Input([self._in_text(source.text(row)) for row in rows])

    def restored(self, words: Iterable[str]) -> list[str]:
        """With each stand-in's term in its place."""
        return [self._stand_ins.get(word, word) for word in words]

    def forms(self, source: Input) -> list[str]:
        """What the literals match in these documents, the commonest first."""
        texts = (_normal(source.text(row)) for row in self._candidates(source))
        times = Counter(found[0] for text in texts for found in self._finder.finditer(text))
        return [form for form, _ in times.most_common()]

    def spans(self, text: str) -> Iterator[tuple[str, str | None]]:
        """As `TextRules.spans`, with each literal as one stretch."""
        done = 0
        for found in self._finder.finditer(text) if self.terms else ():
            yield from self._rules.spans(text[done : found.start()])
            yield found[0], self.terms[(found.lastindex or 0) - 1]
            done = found.end()
        yield from self._rules.spans(text[done:])

    def _candidates(self, source: Input) -> Iterator[int]:
        """Arrow scans many times faster than `regex`, but can look only for a plain part of each term."""
        parts = (max(_NOT_PLAIN.split(_text(term)), key=len) for term in self.terms)
        expression = "|".join(map(_body, parts, map(is_exact, self.terms)))
        for start in range(0, len(source), _SCANNED_ROWS):
            texts = list(map(_normal, source.texts(range(len(source))[start : start + _SCANNED_ROWS])))
            found = pc.match_substring_regex(as_strings(texts), expression)
            yield from (start + row for row in pc.indices_nonzero(found).to_pylist())

    def _in_text(self, text: str) -> str:
        if self._rules.tokens == "whitespace":
            return " ".join(self._in_tokens(text.split()))
        # Marks and not spaces set it apart, so that inside an address it goes with the address.
        return self._finder.sub(lambda found: f"!qqseed{found.lastindex}qq!", _normal(text))

    def _in_tokens(self, tokens: Iterable[Any]) -> list[str]:
        matches = ((token, token and self._finder.fullmatch(_normal(token))) for token in tokens)
        return [f"qqseed{found.lastindex}qq" if found else token for token, found in matches]


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _text(term: str) -> str:
    return term.removeprefix(EXACT) if is_exact(term) else term


def _expression(term: str) -> str:
    text = _text(term)
    return _start_of(text) + _body(text, is_exact(term)) + _end_of(text)


def _body(text: str, exact: bool) -> str:
    special = _SPECIAL if exact else _SPECIAL | _ANY_CASE
    # A term has lost the invisible characters that join and colour emoji.
    body = "".join(
        special.get(character, regex.escape(character)) + "[\ufe0f\u200d]*" * (not character.isascii())
        for character in text
    )
    return body if exact else f"(?i:{body})"


def _start_of(text: str) -> str:
    if text[0] in ".@":
        # `.NET` is in "ASP.NET", but not in "example.net" or "well...net".
        return rf"(?<!{regex.escape(text[0])})(?:(?<!{_LETTER})|(?=.\p{{Lu}}{{2}}))"
    return f"(?<!{_LETTER})" if regex.match(rf"{_LETTER}|\*", text, regex.V1) else ""


def _end_of(text: str) -> str:
    return rf"(?!{_LETTER}|\+\+|#(?!\w))" if regex.match(rf"{_LETTER}|[*+#-]", text[-1], regex.V1) else ""
