"""Choose the words that a model knows, and put counts in their order."""

from collections.abc import Collection, Sequence
from typing import Annotated

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field, PositiveInt
from scipy import sparse

from seedtopic.core.text.counting import Counts, rename_columns
from seedtopic.core.text.stop_words import stop_words
from seedtopic.core.text.tokenizer import as_strings, fold
from seedtopic.registry import register


class Vocabulary:
    """A model's words, in the order of its tables."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.positions = {word: position for position, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def align(self, counts: Counts) -> sparse.csr_array:
        """Documents x these words. Other words are dropped."""
        targets = np.array([self.positions.get(word, -1) for word in counts.words.to_pylist()], np.int32)
        return rename_columns(counts.matrix, targets, len(self))


@register("settings", "Preprocessing")
class Preprocessing:
    """Which words enter the vocabulary. Seeds always do.

    A word must be in at least `min_documents` documents (by default 1 in a corpus of under 200,
    2 under 2,000, and 3 otherwise) and in at most `max_share` of them. Of those, the `max_words`
    most widespread are kept.
    """

    def __init__(
        self,
        min_documents: PositiveInt | None = None,
        max_share: Annotated[float, Field(gt=0, le=1)] = 0.7,
        max_words: PositiveInt = 100_000,
        extra_stop_words: Sequence[str] = (),
    ) -> None:
        self.min_documents = min_documents
        self.max_share = max_share
        self.max_words = max_words
        self.extra_stop_words = extra_stop_words

    def choose_vocabulary(self, counts: Counts, seed_terms: Collection[str], language: str) -> Vocabulary:
        spread = np.bincount(counts.matrix.indices, minlength=len(counts.words))
        documents = int(np.count_nonzero(np.diff(counts.matrix.indptr)))
        fewest = self.min_documents or 1 + (documents >= 200) + (documents >= 2000)
        stopped = pa.concat_arrays([stop_words(language), fold(as_strings(self.extra_stop_words))])
        eligible = counts.is_word & ~_among(counts.words, stopped)
        eligible &= (spread >= fewest) & (spread <= self.max_share * documents)

        # Alphabetical order makes the result independent of the form and order of the input.
        candidates = np.flatnonzero(eligible)
        candidates = candidates[pc.sort_indices(counts.words.take(candidates)).to_numpy()]
        kept = _among(counts.words, as_strings([*seed_terms])) & (spread > 0)
        kept[candidates[np.argsort(-spread[candidates], kind="stable")[: self.max_words]]] = True
        return Vocabulary(counts.words.filter(kept).sort().to_pylist())


def _among(words: pa.StringArray, chosen: pa.StringArray) -> np.ndarray:
    return pc.is_in(words, value_set=chosen).to_numpy(zero_copy_only=False)
