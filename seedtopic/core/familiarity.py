"""How much of a text a model can read. Its confidence must not rest on one known word in ten."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seedtopic.core.remembering import while_both_live
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.vocabulary import Vocabulary, carries_meaning
from seedtopic.errors import warn

_FEWEST_TELLING_WORDS = 20


@dataclass(frozen=True)
class Familiarity:
    """Shares of the words that carry meaning. Stop words and numbers count neither way."""

    usual: float
    """What the model would know of a new document from the same source."""
    enough: float
    """Below this, its confidence falls."""

    @classmethod
    def of(cls, training: Counts, vocabulary: Vocabulary, enough: float) -> "Familiarity":
        spread, meaningful = training.spread, carries_meaning(training.words, training.rules)
        is_known = meaningful & (vocabulary.columns_of(training) >= 0)
        # Without the document at hand, the rarest words would not have entered the vocabulary.
        is_known &= spread > spread[is_known & (spread > 0)].min(initial=len(training))
        usual = float(spread[is_known].sum() / max(spread[meaningful].sum(), 1))
        return cls(usual, enough * usual)

    def trust(self, counts: Counts, vocabulary: Vocabulary) -> NDArray[np.float32]:
        """For each document, from 0 to 1: the factor on its logits."""
        known, total = _known_words(counts, vocabulary)
        return np.minimum(1, (known + 1e-6) / (self.enough * total + 1e-6))

    def is_unlike(self, counts: Counts, vocabulary: Vocabulary) -> bool:
        known, total = (float(words.sum()) for words in _known_words(counts, vocabulary))
        return total >= _FEWEST_TELLING_WORDS and known < self.enough * total

    def warn_of_unlike(self) -> None:
        warn(
            f"These documents are unlike those of the fit: the model knows under {self.enough:.0%} of their "
            f"words, against {self.usual:.0%} there. Check the text column and the language, or fit again on "
            "documents like these."
        )


def doubted(probabilities: NDArray[np.float32], trust: NDArray[np.float32]) -> NDArray[np.float32]:
    """The same order of topics, with less confidence. A topic that is ruled out stays so."""
    rows = np.flatnonzero(trust < 1)
    flattened = probabilities[rows] ** trust[rows, None].clip(1e-2)
    probabilities[rows] = flattened / flattened.sum(axis=1, keepdims=True).clip(1e-30)
    return probabilities


@while_both_live
def _known_words(counts: Counts, vocabulary: Vocabulary) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    is_known = vocabulary.columns_of(counts) >= 0
    is_read = is_known | carries_meaning(counts.words, counts.rules)
    known, total = (counts.matrix @ np.column_stack([is_known, is_read]).astype(np.float32)).T
    return known, total
