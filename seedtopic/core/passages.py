"""Long documents as passages: which are cut, and the dataset of their pieces."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from seedtopic.core.dataset import Dataset
from seedtopic.core.kinds import PassageSplitter
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.inputs import Input
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.strings import as_strings
from seedtopic.core.text.tokenizer import blank_markup
from seedtopic.errors import SeedTopicError
from seedtopic.registry import to_spec

PassageChoice = int | Literal["auto", "off"]
Rows = NDArray[np.intp]
_SAMPLED_DOCUMENTS = 2000
_READ_DOCUMENTS = 100


@dataclass(frozen=True)
class Splitting:
    """How a model cuts documents. It is fixed by the fit, and saved with it."""

    words: int | None = None
    """The size of a passage, or None if nothing is cut."""
    longest_whole: int = 0
    """A document of more words is cut."""
    in_training: bool = False
    """Whether the model learned from passages."""

    @classmethod
    def choose(cls, wanted: PassageChoice, splitter: PassageSplitter, counts: Counts, rows: Rows) -> Self:
        """`rows` are the documents whose passages a fit could learn from. There may be none."""
        if wanted == "off":
            return cls()
        if counts.tokens is None and wanted != "auto":
            raise SeedTopicError("A count matrix has no word order, so it cannot be cut. Leave out passages.")
        filled = rows[np.diff(counts.matrix.indptr)[rows] > 0]
        sample = counts.take(filled[:: 1 + len(filled) // _SAMPLED_DOCUMENTS]).tokens if len(filled) else None
        if wanted == "auto" and not (sample and splitter.suits(sample)):
            return cls(splitter.words, splitter.long_document, False)
        words = splitter.words if wanted == "auto" else wanted
        return cls(words, words * 3 // 2, sample is not None)  # a greater length rounds to two passages

    def pieces(self, lengths: NDArray[np.int64]) -> NDArray[np.int64]:
        """The number of passages to aim for in documents of these lengths."""
        pieces = np.ones_like(lengths)
        if self.words is not None:
            is_long = lengths > self.longest_whole
            pieces[is_long] = np.rint(lengths[is_long] / self.words).clip(1)
        return pieces


@dataclass(frozen=True, eq=False)
class Passages:
    """The passages of some documents, in order. Together, those of a document are all of it."""

    documents: Rows
    """The row of each passage's document."""
    starts: Rows
    stops: Rows
    """Characters of a text, or places in a list of tokens."""
    dataset: Dataset
    """Their texts, without markup."""


def word_counts(dataset: Dataset, rules: TextRules) -> NDArray[np.int64]:
    """The number of words in each document that could be cut. Counts in a matrix have no order, so 0."""
    tokens = dataset.counts(rules).tokens
    return np.zeros(len(dataset), np.int64) if tokens is None else np.diff(tokens.offsets).astype(np.int64)


def split(
    dataset: Dataset,
    rows: Rows,
    splitter: PassageSplitter,
    splitting: Splitting,
    rules: TextRules,
    *,
    or_more: bool = False,
) -> Passages:
    """Cut these documents. A short one is a single passage. With `or_more`, others may come with them."""

    def serves(earlier: Passages) -> bool:
        cut = earlier.documents[earlier.starts == 0]
        holds_them = or_more and (np.diff(cut) > 0).all() and np.isin(rows, cut).all()
        return bool(holds_them) or np.array_equal(rows, cut)

    key = json.dumps(to_spec(splitter)), splitting, rules
    return dataset.remembered(key, lambda: _split(dataset, rows, splitter, splitting, rules), serves)


def _split(
    dataset: Dataset, rows: Rows, splitter: PassageSplitter, splitting: Splitting, rules: TextRules
) -> Passages:
    source, texts = dataset.source, []
    documents: list[int] = []
    starts: list[int] = []
    stops: list[int] = []
    wanted = splitting.pieces(word_counts(dataset, rules)[rows]).tolist()
    for row, document, pieces in zip(rows.tolist(), _readable(source, rows, rules), wanted, strict=True):
        if pieces == 1:
            cuts = [0]
        elif isinstance(document, str):
            cuts = splitter(document, pieces, rules.language).tolist()
        else:
            cuts = (np.arange(pieces) * len(document) // pieces).tolist()
        ends = [*cuts[1:], len(document)]
        texts += [document[start:stop] for start, stop in zip(cuts, ends, strict=True)]
        documents += [row] * len(cuts)
        starts += cuts
        stops += ends
    return Passages(
        np.array(documents, np.intp),
        np.array(starts, np.intp),
        np.array(stops, np.intp),
        Dataset(Input(texts, source.pretokenized)),
    )


def _readable(source: Input, rows: Rows, rules: TextRules) -> Iterator[str | Sequence[Any]]:
    """Documents with every character in its place. A cut inside a tag would turn the tag into words."""
    if source.columns is not None:
        raise SeedTopicError("A count matrix has no word order, so it has no passages.")
    if source.pretokenized:
        yield from (tokens if hasattr(tokens, "__len__") else [] for tokens in source.take(rows).documents)
        return
    for start in range(0, len(rows), _READ_DOCUMENTS):
        texts = as_strings(list(source.texts(rows[start : start + _READ_DOCUMENTS])))
        yield from texts.to_pylist() if rules.tokens == "whitespace" else blank_markup(texts)
