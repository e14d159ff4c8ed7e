import numpy as np
import sentencex
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, PositiveInt

from seedtopic.core.kinds import PassageSplitter
from seedtopic.registry import register

Places = NDArray[np.intp]
_BLOCK = 5000  # characters; the library's time grows with the square of a paragraph's length


@register("splitter", "SentencePassages")
class SentencePassages(PassageSplitter):
    """Passages of about `words` words that start where a sentence does.

    Each of the evenly spaced cuts moves to the nearest start of a sentence within `reach` passages, or else
    to that of a word. A fit learns from passages if the median document has over `long_corpus` words.
    Otherwise only documents of over `long_document` words are cut, to be scored.
    """

    def __init__(
        self,
        words: PositiveInt = 35,
        long_corpus: PositiveInt = 450,
        long_document: PositiveInt = 350,
        reach: NonNegativeFloat = 1.0,
    ) -> None:
        super().__init__(words, long_corpus, long_document)
        self.reach = reach

    def forward(self, text: str, passages: int, language: str) -> Places:
        # Distances count the characters that are not blank, which suits scripts without spaces too.
        is_blank = np.strings.isspace(np.frombuffer(text.encode("utf-32-le"), "<U1"))
        written = np.flatnonzero(~is_blank)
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
