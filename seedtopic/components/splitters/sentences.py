import numpy as np
import sentencex
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from seedtopic.components.splitters.cohesion import cohesion
from seedtopic.core.kinds import PassageSplitter
from seedtopic.core.text.tokenizer import Tokens
from seedtopic.registry import register

Places = NDArray[np.intp]
_BLOCK = 5000  # characters; the library's time grows with the square of a paragraph's length
_IS_WRITTEN = np.array([not chr(code).isspace() for code in range(0x3002)])  # no later character is blank


@register("splitter", "SentencePassages")
class SentencePassages(PassageSplitter):
    """Passages of about `words` words that start where a sentence does.

    Each of the evenly spaced cuts moves to the nearest start of a sentence within `reach` passages, or else
    to that of a word.

    A fit learns from passages if the median document has over `long_corpus` words, or has over `short_corpus`
    and changes its subject: far-apart stretches of `window` words are less than `least_cohesion` times as
    alike as those of any documents. Otherwise only a document of over `long_document` words is cut, to score.
    """

    def __init__(
        self,
        words: PositiveInt = 35,
        reach: NonNegativeFloat = 1.0,
        short_corpus: NonNegativeInt = 100,
        long_corpus: NonNegativeInt = 1000,
        least_cohesion: NonNegativeFloat = 2.2,
        window: PositiveInt = 12,
        long_document: PositiveInt = 300,
    ) -> None:
        super().__init__(words, long_document)
        self.reach = reach
        self.short_corpus = short_corpus
        self.long_corpus = long_corpus
        self.least_cohesion = least_cohesion
        self.window = window

    def suits(self, tokens: Tokens) -> bool:
        length = float(np.median(np.diff(tokens.offsets)))
        if length > self.long_corpus:
            return True
        return length > self.short_corpus and cohesion(tokens, self.window) < self.least_cohesion

    def forward(self, text: str, passages: int, language: str) -> Places:
        # Distances count the characters that are not blank, which suits scripts without spaces too.
        written = _IS_WRITTEN.take(np.frombuffer(text.encode("utf-32-le"), "<u4"), mode="clip").nonzero()[0]
        size = len(written) / passages
        cuts = (np.arange(1, passages) * size).astype(np.intp)
        words = np.flatnonzero(np.diff(written) > 1) + 1
        sentences = np.searchsorted(written, _sentence_starts(text, language))
        cuts = _moved(cuts, sentences, self.reach * size, otherwise=_moved(cuts, words, size, otherwise=cuts))
        return np.concatenate([[0], written[np.unique(cuts[(cuts > 0) & (cuts < len(written))])]])


def _sentence_starts(text: str, language: str) -> list[int]:
    return [
        block + sentence["start_index"]
        for block in range(0, len(text), _BLOCK)
        for sentence in sentencex.get_sentence_boundaries(language, text[block : block + _BLOCK])[1:]
    ]


def _moved(cuts: Places, marks: Places, reach: float, otherwise: Places) -> Places:
    """Each cut at the nearest of the rising `marks`, if that is within reach. The start does not count."""
    marks = marks[marks > 0]
    if not len(marks):
        return otherwise
    nearest = marks[np.searchsorted((marks[:-1] + marks[1:]) / 2, cuts)]
    return np.where(np.abs(nearest - cuts) <= reach, nearest, otherwise)
