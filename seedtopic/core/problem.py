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
    """Documents x topics: 1 for the documents that a free topic starts from. They stand in for its seeds."""
    seeded_topics: int

    @classmethod
    def of(cls, corpus: Corpus, seeds: Tensor, free_start: Tensor) -> "Problem":
        """From words x seeded topics and documents x free topics."""
        seeded, free = seeds.shape[1], free_start.shape[1]
        return cls(corpus, pad(seeds, (0, free)), pad(free_start, (seeded, 0)), seeded)

    @property
    def shape(self) -> Shape:
        return Shape(*self.seeds.shape)


def seed_evidence(corpus: Corpus, seeds: Tensor) -> Tensor:
    """Documents x topics: the mean tf-idf of each topic's seeds, where a shared seed has less say."""
    return corpus.tfidf @ normalize(normalize(seeds, 1), 0)
