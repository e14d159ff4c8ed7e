"""How a model reads text. The rules are fixed by a fit, and saved with it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import pyarrow as pa

from seedtopic.core.text import languages
from seedtopic.core.text.segmenters import SEGMENTED, segmenter
from seedtopic.core.text.stop_lists import first_edition_stop_words, stop_words
from seedtopic.core.text.strings import as_strings
from seedtopic.core.text.tokenizer import (
    Splitter,
    Tokens,
    keep_whole,
    refine,
    split_each,
    split_spaces,
    split_words,
    tokenize,
    without_markup,
)
from seedtopic.errors import SeedTopicError, warn


@dataclass(frozen=True)
class TextRules:
    language: str = "en"
    tokens: Literal["words", "segments", "whitespace"] = "words"
    stem: bool = False
    edition: int = 2
    """Models that were saved in formats 1 and 2 have edition 1, whose seeds match only as plain words."""

    @classmethod
    def choose(
        cls, language: str, sample: str, *, whitespace: bool = False, stem: bool = False
    ) -> "TextRules":
        """Rules for the language, which is detected from the sample if it is `auto`."""
        code = languages.language_code(language)
        if detected := code == "auto":
            code = languages.detect_language(sample)
        if stem:
            languages.stemmer(code, stop_words(code))
        if whitespace:
            return cls(code, "whitespace", stem)
        if code not in SEGMENTED:
            return cls(code, "words", stem)
        try:
            segmenter(code)
        except SeedTopicError as error:
            if code not in ("zh", "ja"):
                warn(
                    f"{error} For now, text is split at spaces, and a seed matches inside what lies between."
                )
            elif detected:
                warn(f"{error} For now, each Han character counts as a word.")
            else:
                raise
            return cls(code, "words", stem)
        return cls(code, "segments", stem)

    @property
    def split(self) -> Splitter:
        if self.tokens == "segments":
            return segmenter(self.language).split
        return split_spaces if self.tokens == "whitespace" else split_words

    def keys(self, words: Sequence[str]) -> Sequence[str]:
        """Words with the same key count as one."""
        if not self.stem:
            return words
        left_alone = (first_edition_stop_words if self.edition == 1 else stop_words)(self.language)
        return list(map(languages.stemmer(self.language, left_alone), words))

    def tokenize(self, documents: Sequence[Any], pretokenized: bool = False) -> Tokens:
        """Texts, or lists of tokens, which are folded but not split any further."""
        try:
            if pretokenized:
                lists = pa.array(documents, pa.list_(pa.string()), from_pandas=True)
                return refine(lists, partial(split_each, split=keep_whole))
            texts = as_strings(documents)
        except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
            raise SeedTopicError(f"Each document must be a string or a list of strings ({error}).") from None
        return tokenize(texts if self.tokens == "whitespace" else without_markup(texts), self.split)

    def spans(self, text: str) -> Iterator[tuple[str, str | None]]:
        """The whole text in stretches, each with the token that it spells, if any."""
        for piece in re.findall(r"<[^<>]*>|\s+|[^\s<]+|<", text):
            tokens = self.tokenize([piece]) if piece.startswith("<") else None
            words = [tokens.words[id] for id in tokens.ids] if tokens else self.split(piece.strip())
            done = 0
            for word in words:
                if found := re.search(re.escape(word), piece[done:], re.IGNORECASE):
                    start, stop = done + found.start(), done + found.end()
                elif len(words) == 1:
                    start, stop = 0, len(piece)
                else:
                    continue
                yield from [(piece[done:start], None)] * (start > done)
                yield piece[start:stop], word
                done = stop
            yield from [(piece[done:], None)] * (done < len(piece))
