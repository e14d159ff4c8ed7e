"""What a model is fitted to. It holds no labels."""

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor
from torch.nn.functional import pad

from seedtopic.core.corpus import Corpus, normalize


class Shape(NamedTuple):
    words: int
    topics: int


@dataclass(frozen=True, eq=False)
class Problem:
    corpus: Corpus
    seeds: Tensor
    """Words x topics: 1 for a topic's seeds. Free topics come last, and have none."""
    free_start: Tensor
    """Documents x free topics: 1 for the documents that a free topic may start from."""

    @classmethod
    def of(cls, corpus: Corpus, seeded: Tensor, free_start: Tensor) -> "Problem":
        return cls(corpus, pad(seeded, (0, free_start.shape[1])), free_start)

    @property
    def shape(self) -> Shape:
        return Shape(*self.seeds.shape)

    @property
    def seeded_topics(self) -> int:
        return self.shape.topics - self.free_start.shape[1]


def seed_evidence(corpus: Corpus, seeds: Tensor) -> Tensor:
    """Documents x topics: the mean tf-idf of each topic's seeds, where a shared seed has less say."""
    return corpus.tfidf @ normalize(normalize(seeds, 1), 0)
