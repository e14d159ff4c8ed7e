"""A trained model together with the words and names that it was trained on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.assignments import Assignments, Status
from seedtopic.core.kinds import Model
from seedtopic.core.kinds.base import History
from seedtopic.core.seeds import Seeds
from seedtopic.core.sparse import SparseMatrix
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.vocabulary import Vocabulary

_SCORING_BATCH = 4096


@dataclass(frozen=True, eq=False)
class FittedTopics:
    model: Model
    vocabulary: Vocabulary
    seeds: Seeds
    word_scores: NDArray[np.float32]
    """Words x topics, by the config's ranking."""
    history: History

    @cached_property
    def names(self) -> list[str]:
        free = self.word_scores.shape[1] - len(self.seeds.topics)
        return [*self.seeds.topics, *(f"unseeded-{number}" for number in range(1, free + 1))]

    @cached_property
    def device(self) -> torch.device:
        return next(iter(self.model.state_dict().values())).device

    def assign(self, counts: Counts) -> Assignments:
        matrix = self.vocabulary.align(counts)
        proportions = self.proportions(matrix)
        status = np.select(
            [np.diff(counts.matrix.indptr) == 0, np.diff(matrix.indptr) == 0, ~proportions.any(axis=1)],
            [Status.EMPTY, Status.NO_KNOWN_WORDS, Status.NO_MATCH],
            Status.OK,
        )
        proportions[status != Status.OK] = 1 / len(self.names)
        return Assignments(self.names, proportions, status)

    @torch.no_grad()
    def proportions(self, matrix: sparse.csr_array) -> NDArray[np.float32]:
        """The model's own answer for counts in the vocabulary's order."""
        result = np.empty((matrix.shape[0], len(self.names)), np.float32)
        for start in range(0, len(result), _SCORING_BATCH):
            rows = slice(start, start + _SCORING_BATCH)
            result[rows] = (
                self.model.proportions(SparseMatrix.from_scipy(matrix[rows], self.device)).cpu().numpy()
            )
        return result

    def ranked_words(self, topic: int, count: int) -> list[int]:
        """The positions of the topic's best words, seeds or not."""
        return np.argsort(-self.word_scores[:, topic], kind="stable")[:count].tolist()

    def describe(self, topic: int, others: int) -> list[int]:
        """The positions of the topic's seeds and of its best `others` further words, best first."""
        seeds = self.typed_seeds(topic)
        best = [word for word in self.ranked_words(topic, others + len(seeds)) if word not in seeds]
        return sorted([*seeds, *best[:others]], key=lambda word: (-self.word_scores[word, topic], word))

    def typed_seeds(self, topic: int) -> dict[int, str]:
        """The topic's seeds that the corpus had, as typed, by position."""
        positions, seeds = self.vocabulary.positions, self.seeds.topics.get(self.names[topic], {})
        return {positions[term]: typed for term, typed in seeds.items() if term in positions}

    def spell(self, topic: int, words: list[int]) -> list[str]:
        seeds = self.typed_seeds(topic)
        return [seeds.get(word, self.vocabulary.words[word]) for word in words]
