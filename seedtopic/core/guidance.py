"""What the user knows: seeds, labels, links, must-links and word vectors."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seedtopic.core.dataset import Dataset
from seedtopic.core.files.pairs import read_links, read_must_links
from seedtopic.core.files.word_vectors import read_word_vectors
from seedtopic.core.label_matching import id_texts
from seedtopic.core.labelled import Labelled
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.tokenizer import fold
from seedtopic.core.text.vocabulary import Vocabulary
from seedtopic.errors import SeedTopicError, quoted, warn

Pairs = NDArray[np.int64]
"""N x 2 positions. Each unordered pair is there once, the lower position first, and none joins itself."""


@dataclass(frozen=True, eq=False)
class Guidance:
    seeds: Seeds = field(default_factory=lambda: Seeds({}))
    links: Pairs | None = None
    must_links: list[tuple[str, str, float]] | None = None
    word_vectors: Path | Mapping[str, Any] | None = None
    """A file can be huge, so it is read only once the words are known."""
    labels: Labelled | None = None

    @classmethod
    def gather(
        cls,
        seeds: Seeds,
        dataset: Dataset,
        links: Any = None,
        must_links: Any = None,
        word_vectors: Any = None,
        labels: Any = None,
    ) -> "Guidance":
        """Each of the last four is a file or Python data."""
        return cls(
            seeds,
            None if links is None else resolve_links(links, dataset),
            None if must_links is None else _word_pairs(must_links),
            None if word_vectors is None else _vector_source(word_vectors),
            None if labels is None else Labelled.of(labels, dataset, seeds.topics),
        )

    @property
    def given(self) -> set[str]:
        """The inputs that it has beside seeds."""
        return {name for name, value in vars(self).items() if value is not None} - {"seeds"}

    def only(self, inputs: Iterable[str]) -> "Guidance":
        """Its seeds, and those of these inputs that it has."""
        return Guidance(self.seeds, **{name: getattr(self, name) for name in self.given & set(inputs)})

    def without_files(self, words: Iterable[str]) -> "Guidance":
        """As plain data about these words, which can travel to another machine."""
        if self.word_vectors is None:
            return self
        return replace(self, word_vectors=_vectors(self.word_vectors, set(words)))

    def vector_table(self, vocabulary: Vocabulary) -> NDArray[np.float32] | None:
        """Words x width, with zeros for a word without a vector."""
        if self.word_vectors is None:
            return None
        vectors = _vectors(self.word_vectors, set(vocabulary.words))
        none = np.zeros_like(next(iter(vectors.values())))
        return np.stack([vectors.get(word, none) for word in vocabulary.words])


def distinct_pairs(pairs: Any) -> Pairs:
    """Also drops a pair with a negative position."""
    ordered = np.sort(np.asarray(pairs, np.int64).reshape(-1, 2), axis=1)
    return np.unique(ordered[(ordered[:, 0] >= 0) & (ordered[:, 0] != ordered[:, 1])], axis=0)


def links_within(links: Pairs, rows: Any, documents: int) -> Pairs:
    """The links among some rows, by their positions in `rows`."""
    positions = np.full(documents, -1)
    positions[rows] = np.arange(len(rows))
    return distinct_pairs(positions[links])


def resolve_links(links: Any, dataset: Dataset) -> Pairs:
    """Links name documents by id. Without ids, whole numbers count from 0 and a file's ids from 1."""
    pairs = read_links(links) if isinstance(links, str | PathLike) else _rows_of(links, "links", (2,))
    ends = [end for pair in pairs for end in pair]
    first = 0 if all(isinstance(end, Integral) for end in ends) else 1
    names, ends = id_texts(dataset, first), [str(end) for end in ends]
    times = Counter(names)
    if repeated := [end for end in dict.fromkeys(ends) if times[end] > 1]:
        raise SeedTopicError(
            f"Links name ids that several documents have: {quoted(repeated)}. Make ids unique."
        )
    positions = dict(zip(names, range(len(dataset)), strict=True))
    found = np.array([positions.get(end, -1) for end in ends], np.int64)
    report_unknown("links", "ids that no document has", ends, found)
    return distinct_pairs(found)


def report_unknown(what: str, problem: str, ends: Sequence[str], found: NDArray[np.integer]) -> None:
    """`ends` are the two ends of each pair in turn, and `found` is negative for the unknown ones."""
    unknown = dict.fromkeys(end for end, position in zip(ends, found, strict=True) if position < 0)
    lost, total = int((found.reshape(-1, 2) < 0).any(axis=1).sum()), len(ends) // 2
    message = f"{lost:,} of {total:,} {what} name {len(unknown):,} {problem}: {quoted(unknown)}."
    if lost == total:
        raise SeedTopicError(f"{message} None is left." if total else f"There are no {what} to use.")
    if lost:
        warn(f"{message} They are left out.")


def _rows_of(table: Any, name: str, widths: tuple[int, ...]) -> list[tuple[Any, ...]]:
    rows = table.itertuples(index=False) if hasattr(table, "itertuples") else table
    if isinstance(rows, Iterable):
        found = [tuple(row) if isinstance(row, Iterable) and not isinstance(row, str) else () for row in rows]
        if all(len(row) in widths for row in found):
            return found
    raise SeedTopicError(f"{name} must be a file or a list of pairs.")


def _word_pairs(must_links: Any) -> list[tuple[str, str, float]]:
    is_file = isinstance(must_links, str | PathLike)
    rows = read_must_links(must_links) if is_file else _rows_of(must_links, "must_links", (2, 3))
    return [(fold(str(a)), fold(str(b)), float(rest[0]) if rest else math.inf) for a, b, *rest in rows]


def _vector_source(source: Any) -> Path | Mapping[str, Any]:
    if isinstance(source, Mapping):
        return source
    if not isinstance(source, str | PathLike):
        raise SeedTopicError("word_vectors must be a file, or map words to vectors.")
    if not Path(source).exists():
        raise SeedTopicError(f"There is no file of word vectors {str(source)!r}.")
    return Path(source)


def _vectors(source: Path | Mapping[str, Any], words: set[str]) -> dict[str, NDArray[np.float32]]:
    if isinstance(source, Path):
        given: Iterable[tuple[str, Any]] = read_word_vectors(source, lambda word: fold(word) in words)
    else:
        given = source.items()
    vectors: dict[str, NDArray[np.float32]] = {}
    for word, vector in given:
        # Of "Apple" and "apple", the one that is spelled as our word wins.
        if (folded := fold(word)) in words and (folded == word or folded not in vectors):
            vectors[folded] = np.asarray(vector, np.float32)
    if not vectors:
        raise SeedTopicError(
            "No word of the documents has a vector. Check the word vectors' language and form."
        )
    shapes = {vector.shape for vector in vectors.values()}
    if len(shapes) > 1 or len(shapes.pop()) != 1 or not all(np.isfinite(v).all() for v in vectors.values()):
        raise SeedTopicError("Word vectors must be lists of finite numbers, all of one length.")
    return vectors
