"""Read word vectors in the text form of word2vec, fastText, GloVe and Wikipedia2Vec."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from seedtopic.core.files.decoding import naming, open_text
from seedtopic.errors import SeedTopicError


def read_word_vectors(path: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """Each line is a word and its numbers. Only the `wanted` ones are parsed, since files hold millions."""
    width = None
    with naming(path), open_text(path) as lines:
        for number, line in enumerate(lines, start=1):
            word, numbers = [*line.split(maxsplit=1), "", ""][:2]
            is_header = number == 1 and word.isdecimal() and numbers.strip().isdecimal()
            if is_header or not word or not wanted(word):
                continue
            try:
                vector = np.array(numbers.split(), np.float32)
            except ValueError:
                vector = np.empty(0, np.float32)
            width = width or len(vector)
            if not width or len(vector) != width or not np.isfinite(vector).all():
                raise SeedTopicError(
                    f"line {number} is not a word and {width or 'its'} numbers, with spaces between them."
                )
            yield word, vector
