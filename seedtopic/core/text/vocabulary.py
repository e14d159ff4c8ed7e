"""Choose the words that a model knows, and put counts in their order."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import Annotated, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import Field, PositiveInt
from scipy import sparse

from seedtopic.core.remembering import while_both_live
from seedtopic.core.text.counting import Counts, rename_columns, spread_of
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.stop_lists import stop_words
from seedtopic.core.text.strings import among, as_strings
from seedtopic.core.text.tokenizer import fold, is_word
from seedtopic.registry import register

MOST_WORDS = 2_000_000
_BLOCK_ROWS = 25_000


class Sequences(NamedTuple):
    """Documents in order. Document `d` is `words[offsets[d]:offsets[d + 1]]`; an unknown word is -1."""

    words: NDArray[np.int32]
    offsets: NDArray[np.int64]


class Vocabulary:
    """A model's words, in the order of its tables. With stemming, each stands for all its forms."""

    def __init__(self, words: Sequence[str], rules: TextRules | None = None) -> None:
        self.words = list(words)
        self.rules = rules or TextRules()
        self._positions = dict(zip(self.rules.keys(self.words), range(len(words)), strict=True))

    def __len__(self) -> int:
        return len(self.words)

    def find(self, word: str) -> int | None:
        """The position of a folded word."""
        return self._positions.get(self.rules.keys([word])[0])

    def find_all(self, words: Sequence[str]) -> NDArray[np.int32]:
        """The position of each folded word, or -1."""
        keys = self.rules.keys(words)
        if len(keys) < len(self) / 4:  # Arrow would hash the whole vocabulary for them
            return np.fromiter(map(self._positions.get, keys, repeat(-1)), np.int32, len(keys))
        known, positions = self._for_arrow
        return positions.take(pc.index_in(as_strings(keys), known).fill_null(-1))

    @cached_property
    def _for_arrow(self) -> tuple[pa.StringArray, NDArray[np.int32]]:
        return as_strings(list(self._positions)), np.array([*self._positions.values(), -1], np.int32)

    @while_both_live
    def columns_of(self, counts: Counts) -> NDArray[np.int32]:
        """`find_all` for the words of these counts."""
        return self.find_all(counts.words)

    def align(self, counts: Counts) -> sparse.csr_array:
        """Documents x these words. Other words are dropped."""
        blocks = [matrix for _, matrix in self.aligned_blocks(counts, _BLOCK_ROWS)]
        return blocks[0] if len(blocks) == 1 else sparse.vstack(blocks, format="csr")

    def aligned_blocks(self, counts: Counts, size: int) -> Iterator[tuple[slice, sparse.csr_array]]:
        """`align` for `size` rows at a time, which bounds the memory that it needs."""
        targets = self.columns_of(counts)
        for start in range(0, len(counts) or 1, size):
            rows = slice(start, min(start + size, len(counts)))
            yield rows, rename_columns(counts.matrix, targets, len(self), rows)

    def sequences(self, counts: Counts) -> Sequences | None:
        if (tokens := counts.tokens) is None:
            return None
        return Sequences(self.find_all(tokens.words)[tokens.ids], tokens.offsets.astype(np.int64))


@register("settings", "Preprocessing")
class Preprocessing:
    """How text becomes words, and which of them enter the vocabulary. Seeds always do.

    A word must be in at least `min_documents` documents (by default 1 in a corpus of under 200,
    2 under 2,000, and 3 otherwise) and in at most `max_share` of them. Of those, the `max_words`
    most widespread are kept. `stem` merges the forms of a word under the most widespread one.
    With `whitespace`, text is split at white space and nowhere else.
    """

    def __init__(
        self,
        min_documents: PositiveInt | None = None,
        max_share: Annotated[float, Field(gt=0, le=1)] = 0.7,
        max_words: Annotated[int, Field(gt=0, le=MOST_WORDS)] = 100_000,
        extra_stop_words: Sequence[str] = (),
        stem: bool = False,
        whitespace: bool = False,
    ) -> None:
        self.min_documents = min_documents
        self.max_share = max_share
        self.max_words = max_words
        self.extra_stop_words = extra_stop_words
        self.stem = stem
        self.whitespace = whitespace

    def choose_vocabulary(self, counts: Counts, seed_terms: Collection[str]) -> Vocabulary:
        rules = counts.rules
        words, spread = _merge_forms(counts) if rules.stem else (counts.words, counts.spread)
        documents = int(np.count_nonzero(np.diff(counts.matrix.indptr)))
        fewest = self.min_documents or 1 + (documents >= 200) + (documents >= 2000)
        stopped = ["", *stop_words(rules.language), *rules.keys(list(map(fold, self.extra_stop_words)))]
        keys = rules.keys(words)
        eligible = (spread >= fewest) & (spread <= self.max_share * documents) & ~among(keys, stopped)
        if not (counts.source.pretokenized or self.whitespace):
            eligible &= is_word(as_strings(words))

        # The words are in alphabetical order, so ties do not depend on the form and order of the input.
        candidates = np.flatnonzero(eligible)
        kept = among(keys, rules.keys(list(seed_terms))) & (spread > 0)
        kept[candidates[np.argsort(-spread[candidates], kind="stable")[: self.max_words]]] = True
        return Vocabulary(as_strings(words).filter(kept).to_pylist(), rules)


def carries_meaning(words: Sequence[str], rules: TextRules) -> NDArray[np.bool_]:
    """False for stop words, numbers and single letters."""
    return is_word(as_strings(words)) & ~among(words, list(stop_words(rules.language)))


def _merge_forms(counts: Counts) -> tuple[list[str], NDArray[np.intp]]:
    """Each stem's most widespread form, and the spread of all its forms together."""
    words = list(counts.words)
    keys = counts.rules.keys(words)
    forms: dict[str, str] = {}
    for position in np.argsort(-counts.spread, kind="stable").tolist():
        forms.setdefault(keys[position], words[position])
    merged = Vocabulary(sorted(forms.values()), counts.rules)
    return merged.words, spread_of(merged.align(counts))
