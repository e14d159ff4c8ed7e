"""Word vectors from the training documents, for CatE and keyETM."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seedtopic.components.kernels import as_tokens, load_kernel, numpy_random
from seedtopic.core.problem import Problem

_FIRST_RATE = 0.025
_COMMON_SHARE = 1e-3
_DRAWS = 1_000_003  # a prime, so that passes do not fall into step with the table


class Tables(NamedTuple):
    vectors: NDArray[np.float32]
    contexts: NDArray[np.float32]
    draws: NDArray[np.int32]
    """Words in random order, by count ^ 0.75."""


class Categories(NamedTuple):
    """What CatE adds. `members` are the representative words, and `owners` their topics."""

    specificity: NDArray[np.float32]
    documents: NDArray[np.float32]
    draws: NDArray[np.int32]
    topics: NDArray[np.float32]
    members: NDArray[np.intp]
    owners: NDArray[np.intp]


class SkipGram:
    """Counts from a matrix have no word order, so there each document's words are shuffled for each pass."""

    def __init__(self, problem: Problem, size: int, window: int, negatives: int) -> None:
        self.random, self.window, self.negatives = numpy_random(), window, negatives
        sequences = problem.sequences()
        self.has_order = sequences is not None
        self.words, self.offsets = sequences or as_tokens(problem.corpus.counts)
        counts = np.bincount(self.words[self.words >= 0], minlength=problem.shape.words)
        # The last place is for the unknown word, -1, which is never kept.
        rarity = _COMMON_SHARE * counts.sum() / counts.clip(1)
        self.keep_chances = np.append(np.sqrt(rarity) + rarity, 0)
        vectors = (self.random.random((len(counts), size), np.float32) - 0.5) / size
        self.tables = Tables(vectors, np.zeros_like(vectors), self.shuffled_draws(counts))

    def shuffled_draws(self, counts: NDArray[np.integer]) -> NDArray[np.int32]:
        weights = (counts + 1e-9) ** 0.75
        return self.random.choice(len(counts), _DRAWS, p=weights / weights.sum()).astype(np.int32)

    def run_pass(self, number: int, passes: int, categories: Categories | None = None) -> float:
        words = self.words
        if not self.has_order:
            documents = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
            words = words[np.argsort(documents + self.random.random(len(words)))]
        kept = self.random.random(len(words)) < self.keep_chances[words]
        offsets = np.concatenate([[0], np.cumsum(kept)])[self.offsets]
        rates = _FIRST_RATE * (1 - number / passes), _FIRST_RATE * max(1e-4, 1 - (number + 1) / passes)
        return load_kernel("skip_gram").run_pass(
            words[kept], offsets, self.tables, categories, self.window, self.negatives, rates, self.random
        )
