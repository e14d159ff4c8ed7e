"""What a model is fitted to. Its only labels are those that the user gave as guidance."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from seedtopic.core.corpus import Corpus
from seedtopic.core.monitor import Monitor
from seedtopic.core.names import with_free_names
from seedtopic.core.text.vocabulary import Sequences
from seedtopic.errors import SeedTopicError


class Shape(NamedTuple):
    words: int
    topics: int


class Examples(NamedTuple):
    """The N rows of a corpus that have a label."""

    rows: Tensor
    flags: Tensor
    """N x (named topics + 1): the topics of the row's document. The last stands for none of them."""
    pieces: Tensor
    """N: how many rows its document has. Over 1, the row is a passage."""


@dataclass(frozen=True, eq=False)
class Problem:
    corpus: Corpus
    seeds: Tensor
    """Words x topics: the weights, up to 1, of a topic's seeds. Free topics come last, and have none."""
    free_start: Tensor
    """Documents x topics: 1 for the documents that a free topic starts from. They stand in for its seeds."""
    seeded_topics: int
    seed_ranks: Tensor | None = None
    """Words x seeded topics: a seed's place in its list, from 1."""
    negative_seeds: Tensor | None = None
    """Words x seeded topics: 1 for a word that rules the topic out."""
    links: Tensor | None = None
    """N x 2 rows of linked documents. Each pair is there once."""
    must_links: Tensor | None = None
    """N x 2 words that should share topics. Each pair is there once."""
    word_vectors: Tensor | None = None
    """Words x any width: the user's own, with zeros for a word that has none."""
    words: Sequence[str] = ()
    """The vocabulary."""
    sequences: Callable[[], Sequences | None] = lambda: None
    """Works out the order of each document's words. Counts from a matrix have none."""
    owners: Tensor | None = None
    """Where the rows are passages, a number for the document of each."""
    vouched: Sequence[int] = ()
    """The seeded topics that are known to be real, however rarely their seeds occur."""
    examples: Examples | None = None
    survey: Tensor | None = None
    """Documents x topics: logits from the search for free topics, if that has settled who lies outside."""
    weights: Tensor | None = None
    """How much each document counts in a refinement. By default, 1."""
    language: str = "en"
    descriptions: Sequence[Sequence[str]] = ()
    """Each seeded topic's seeds and sentences, as they were typed."""
    seeded_names: Sequence[str] = ()
    """The names of the seeded topics."""
    ids: Sequence[str] | None = None
    """Each document's id. They are there if a component `uses` "ids"."""
    columns: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    monitor: Monitor = field(default_factory=Monitor)
    """For the trainer."""

    @classmethod
    def of(cls, corpus: Corpus, seeds: Tensor, **others: Any) -> "Problem":
        """A problem without free topics."""
        return cls(corpus, seeds, seeds.new_zeros(len(corpus), seeds.shape[1]), seeds.shape[1], **others)

    def adding(self, free_start: Tensor) -> "Problem":
        """With further free topics, from the documents x topics that they start from."""
        seeds = pad(self.seeds, (0, free_start.shape[1]))
        return replace(self, seeds=seeds, free_start=torch.cat([self.free_start, free_start], 1))

    def seeded_only(self, weights: Tensor) -> "Problem":
        """Without the free topics, and with this weight for each document."""
        seeds, start = self.seeds[:, : self.seeded_topics], self.free_start[:, : self.seeded_topics]
        return replace(self, seeds=seeds, free_start=start, survey=None, weights=weights)

    @property
    def shape(self) -> Shape:
        return Shape(*self.seeds.shape)

    @property
    def topic_names(self) -> list[str]:
        return with_free_names(self.seeded_names, self.shape.topics)

    def column(self, name: str) -> Sequence[Any]:
        """Each document's value in a column that a component declared. From a file, values are text."""
        if name not in self.columns:
            raise SeedTopicError(f"To read the column {name!r}, call self.use_column({name!r}) in __init__.")
        return self.columns[name]

    def file(self, path: str) -> bytes:
        """The content of a file that a component declared."""
        if path not in self.files:
            raise SeedTopicError(f"To read the file {path!r}, call self.use_file({path!r}) in __init__.")
        return self.files[path]

    @cached_property
    def ruled_out(self) -> Tensor:
        """Documents x topics: whether the document holds one of the topic's negative seeds."""
        if self.negative_seeds is None:
            return self.free_start < 0
        return self.corpus.counts @ pad(self.negative_seeds, (0, self.shape.topics - self.seeded_topics)) > 0
