"""Choose the documents to learn from, where a corpus has more than a model needs.

Each document draws a lot from its text, and the lowest lots win. So the sample is the same in any order of
the rows, and however the corpus is cut into batches or spread over machines.
"""

import logging
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.config import Config
from seedtopic.core.dataset import Dataset
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.inputs import Input
from seedtopic.core.text.patterns import find_patterns
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.strings import lengths_of
from seedtopic.core.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from seedtopic.core.recipe import Recipe

logger = logging.getLogger(__name__)
Rows = NDArray[np.intp]
_DOCUMENTS_PER_SEED = 20
HIGHEST_LOT = 2**64 - 1


class Limits(NamedTuple):
    """How much a model learns from."""

    documents: float = math.inf
    characters: float = math.inf

    @classmethod
    def of(cls, recipe: "Recipe") -> "Limits":
        """Links join whole documents, so a model that uses them takes all."""
        if recipe.most_documents is None or "links" in recipe.model.uses:
            return cls()
        return cls(recipe.most_documents, recipe.most_characters)

    def allow(self, documents: int, characters: int) -> bool:
        return documents <= self.documents and characters <= self.characters


def size_of(documents: Sequence[object]) -> tuple[int, int]:
    """Their number, and their characters or tokens."""
    return len(documents), int(lengths_of(documents).sum())


def needs_sample(dataset: Dataset, limits: Limits) -> bool:
    """The rows of a matrix have no text to draw their lots from."""
    has_texts = dataset.source.columns is None
    return has_texts and not dataset.drawn_under and not limits.allow(*size_of(dataset.source.documents))


class Lots(NamedTuple):
    """All that the draw knows of some documents."""

    numbers: NDArray[np.uint64]
    lengths: NDArray[np.int64]
    seeds: sparse.csr_array
    """Documents x seeds: the counts."""

    @classmethod
    def joined(cls, parts: Sequence["Lots"]) -> "Lots":
        numbers, lengths, seeds = zip(*parts, strict=True)
        return cls(np.concatenate(numbers), np.concatenate(lengths), sparse.vstack(seeds, format="csr"))

    def take(self, rows: Rows) -> "Lots":
        return Lots(self.numbers[rows], self.lengths[rows], self.seeds[rows])

    def winners(self, limits: Limits, highest: int = HIGHEST_LOT) -> tuple[Rows, int]:
        """The lowest lots up to `highest` that the limits allow, and the lowest few that hold each seed.

        Of equal lots, the first counts. With the rows comes the highest lot that could still join them.
        """
        numbers, order = np.unique(self.numbers, return_index=True)
        characters_before = self.lengths[order].cumsum() - self.lengths[order]
        is_allowed = (np.arange(len(order)) < limits.documents) & (characters_before < limits.characters)
        if not is_allowed.all():
            highest = min(highest, int(numbers[is_allowed][-1]))
        holders = self.seeds[order].tocsc()
        places = np.arange(holders.nnz) - holders.indptr[:-1].repeat(np.diff(holders.indptr))
        wins = numbers <= np.uint64(highest)
        wins[holders.indices[places < _DOCUMENTS_PER_SEED]] = True
        return np.sort(order[wins]), highest


@dataclass(frozen=True)
class Lottery:
    """Gives documents their lots. It is plain data, which can travel to another machine."""

    seeds: Seeds
    rules: TextRules
    random_state: int

    @classmethod
    def of(
        cls, config: Config, recipe: "Recipe", seeds: Seeds, some: Dataset, rows: Sequence[int] | None = None
    ) -> "Lottery":
        """The language is that of `some` of the documents."""
        whitespace, stem = recipe.preprocessing.whitespace, recipe.preprocessing.stem
        rules = some.rules(config.language, whitespace=whitespace, stem=stem, rows=rows)
        return cls(seeds, rules, config.random_state)

    def lots(self, dataset: Dataset) -> Lots:
        counts = dataset.counts(self.rules, find_patterns(self.seeds.terms, self.rules))
        return Lots(*_numbers_and_lengths(dataset.source, self.random_state), _seeds_in(counts, self.seeds))

    def sample(self, dataset: Dataset, rows: Rows | None = None) -> Dataset:
        """The rows that were drawn, as a dataset that no fit samples again.

        It is counted anew, so that it knows none of the other documents' words.
        """
        uncounted = Dataset(dataset.source, dataset.ids or range(1, len(dataset) + 1), dataset.columns)
        sample = uncounted.take(None if rows is None else rows.tolist())
        sample.named_columns, sample.drawn_under = dataset.named_columns, self.rules
        logger.info("Learning from a sample of %s documents", f"{len(sample):,}")
        return sample


def sample_counted(counts: Counts, rows: Rows, limits: Limits, seeds: Seeds, random_state: int) -> Rows:
    """For passages and the rows of a matrix, which get their lots by their place in `rows`."""
    logger.info("Learning from a sample of the %s texts", f"{len(rows):,}")
    numbers = np.random.default_rng(random_state).permutation(len(rows)).astype(np.uint64)
    lots = Lots(numbers, np.zeros(len(rows), np.int64), _seeds_in(counts, seeds)[rows])
    return rows[lots.winners(limits)[0]]


def _seeds_in(counts: Counts, seeds: Seeds) -> sparse.csr_array:
    """The words of a description may become seeds, so they are looked for too."""
    sentences = (seed.term for own in seeds.topics.values() for seed in own if seed.may_describe)
    words = [
        word for sentence in sentences for piece in sentence.split() for word in counts.rules.split(piece)
    ]
    return Vocabulary([*seeds.terms, *words], counts.rules).align(counts)


def _numbers_and_lengths(source: Input, random_state: int) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """Python's own hash differs between processes."""
    texts, lengths = source.encoded(), lengths_of(source.documents)
    numbers = (np.fromiter(map(zlib.crc32, texts), np.int64, len(source)) | lengths << 32).view(np.uint64)
    for odd in np.random.default_rng(random_state).integers(2**64, size=3, dtype=np.uint64) | 1:
        numbers *= odd  # each step maps different numbers to different ones
        numbers ^= numbers >> 32
    return numbers, lengths
