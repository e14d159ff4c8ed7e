"""Count the words of documents, in chunks and on several threads."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, compress, pairwise
from operator import length_hint
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.text.inputs import MOST_CHARACTERS, Input
from seedtopic.core.text.literals import Literals
from seedtopic.core.text.occurrences import count_changes
from seedtopic.core.text.patterns import Patterns
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.tokenizer import Tokens, fold
from seedtopic.errors import SeedTopicError

# Tokenizing takes several times the text's memory, so each thread takes this many characters at a time.
_CHUNK_SIZE = 16_000_000
_MOST_THREADS = 4
_Block = tuple[sparse.csr_array, Tokens]


@dataclass(frozen=True, eq=False)
class Counts:
    """Documents x distinct folded words in alphabetical order, before any is filtered out."""

    matrix: sparse.csr_array
    words: list[str]
    rules: TextRules
    source: Input
    tokens: Tokens | None
    """The documents' words in order. A matrix has none."""

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def take(self, rows: Any) -> "Counts":
        if rows is None:
            return self
        tokens = None if self.tokens is None else _tokens_of(self.tokens, np.asarray(rows, np.intp))
        return Counts(self.matrix[rows], self.words, self.rules, self.source.take(rows), tokens)

    def with_patterns(self, patterns: Patterns) -> "Counts":
        """With each seed as a word, counted in all its forms and only outside longer seeds."""
        counts = self._with_literals(Literals(patterns, self.rules))
        changes = count_changes(patterns, counts.words, self.rules, counts.matrix, counts.tokens)
        if not changes.nnz:
            return counts
        occurs = np.bincount(changes.indices, minlength=changes.shape[1])[len(counts.words) :] > 0
        words, [own, new] = _numbering([counts.words, list(compress(patterns, occurs))])
        targets = np.concatenate([own, np.full(len(patterns), -1, np.int32)])
        targets[len(own) :][occurs] = new
        # The words keep their order, so the large matrix needs no sorting.
        cells = counts.matrix.data, own.take(counts.matrix.indices), counts.matrix.indptr
        matrix = sparse.csr_array(cells, (len(self), len(words))) + rename_columns(
            changes, targets, len(words)
        )
        return replace(counts, matrix=matrix, words=words)

    def _with_literals(self, literals: Literals) -> "Counts":
        """The documents that hold a literal are counted again, with it as a word."""
        rows, source = literals.marked(self.source) if literals.terms else ([], self.source)
        if not rows:
            return self
        marked = count_words(source, self.rules)
        restored = literals.restored(marked.words)
        if self.tokens is None or marked.tokens is None:
            words, [targets] = _numbering([restored])
            return replace(self, matrix=rename_columns(marked.matrix, targets, len(words)), words=words)
        matrix, tokens = _stack(
            [(self.matrix, self.tokens), (marked.matrix, replace(marked.tokens, words=restored))]
        )
        order = np.arange(len(self))
        order[rows] = len(self) + np.arange(len(rows))
        matrix = matrix[order]
        matrix.sum_duplicates()
        return replace(self, matrix=matrix, words=tokens.words, tokens=_tokens_of(tokens, order))


def count_words(source: Input, rules: TextRules) -> Counts:
    if source.columns is not None:
        words, targets = _column_numbering(tuple(source.columns))
        return Counts(rename_columns(source.documents, targets, len(words)), words, rules, source, None)
    spellings: dict[str, str] = {}  # so that the chunks share one copy of each word

    def count(chunk: Sequence[Any]) -> _Block:
        tokens = rules.tokenize(chunk, source.pretokenized)
        ones, shape = np.ones(len(tokens.ids), np.float32), (len(chunk), len(tokens.words))
        matrix = sparse.csr_array((ones, tokens.ids.copy(), tokens.offsets.copy()), shape)
        matrix.sum_duplicates()
        return matrix, replace(tokens, words=list(map(spellings.setdefault, tokens.words, tokens.words)))

    if len(chunks := _chunks(source)) == 1:
        matrix, tokens = count(chunks[0])
    else:
        with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
            matrix, tokens = _stack(list(pool.map(count, chunks)))
    return Counts(matrix, tokens.words, rules, source, tokens)


def rename_columns(
    matrix: sparse.csr_array, targets: NDArray[np.int32], width: int, rows: slice | None = None
) -> sparse.csr_array:
    """Move column `c` to `targets[c]`, or drop it where that is negative. Columns that meet are summed."""
    offsets = matrix.indptr if rows is None else matrix.indptr[rows.start : rows.stop + 1]
    entries = slice(offsets[0], offsets[-1])
    # Counts that are in order already, as they often are, need no copy.
    if len(targets) == width and matrix.has_canonical_format and (targets == np.arange(width)).all():
        values, columns = matrix.data[entries], matrix.indices[entries]
        if values.min(initial=1) > 0 and values.flags.writeable and columns.flags.writeable:
            same = sparse.csr_array((values, columns, offsets - offsets[0]), (len(offsets) - 1, width))
            same.has_canonical_format = True
            return same
    columns = targets.take(matrix.indices[entries])
    cells = matrix.data[entries] * (columns >= 0), np.maximum(columns, 0), offsets - offsets[0]
    moved = sparse.csr_array(cells, (len(offsets) - 1, width))
    moved.eliminate_zeros()
    moved.sum_duplicates()
    return moved


def _chunks(source: Input) -> list[Sequence[Any]]:
    sizes = np.fromiter(map(length_hint, source.documents), np.int64, len(source))
    if sizes.max(initial=0) > MOST_CHARACTERS:
        raise SeedTopicError(
            f"Document {sizes.argmax() + 1} has over {MOST_CHARACTERS:,} characters. Split it."
        )
    size = _CHUNK_SIZE // 8 if source.pretokenized else _CHUNK_SIZE
    if sizes.sum() < size:
        return [source.documents]
    starts = np.flatnonzero(np.diff(np.cumsum(sizes) // size)) + 1
    return [source.documents[start:stop] for start, stop in pairwise([0, *starts, len(source)])]


def _numbering(word_lists: Sequence[list[str]]) -> tuple[list[str], list[NDArray[np.int32]]]:
    """All the words in alphabetical order, and the places in it of each list's words."""
    words = sorted(dict.fromkeys(chain.from_iterable(word_lists)))
    place = dict(zip(words, range(len(words)), strict=True)).__getitem__
    return words, [np.fromiter(map(place, some), np.int32, len(some)) for some in word_lists]


@functools.lru_cache(1)  # a model is given matrices with the same columns again and again
def _column_numbering(columns: tuple[str, ...]) -> tuple[list[str], NDArray[np.int32]]:
    words, [targets] = _numbering([list(map(fold, columns))])
    return words, targets


def _stack(blocks: list[_Block]) -> _Block:
    """Join blocks of documents that each have their own words. Each block is freed once it is copied."""
    words, places = _numbering([tokens.words for _, tokens in blocks])
    offsets = _joined([matrix.indptr for matrix, _ in blocks])
    token_offsets = _joined([tokens.offsets for _, tokens in blocks])
    values, columns = np.empty(offsets[-1], np.float32), np.empty(offsets[-1], offsets.dtype)
    ids, first = np.empty(token_offsets[-1], np.int32), 0
    for targets in places:
        matrix, tokens = blocks.pop(0)
        last = first + matrix.shape[0]
        values[offsets[first] : offsets[last]] = matrix.data
        columns[offsets[first] : offsets[last]] = targets.take(matrix.indices)
        ids[token_offsets[first] : token_offsets[last]] = targets.take(tokens.ids)
        first = last
    return sparse.csr_array((values, columns, offsets), (first, len(words))), Tokens(
        ids, token_offsets, words
    )


def _joined(offsets: Sequence[NDArray[np.integer]]) -> NDArray[Any]:
    joined = np.cumsum(np.concatenate([[0], *map(np.diff, offsets)]))
    return joined.astype(np.int32 if joined[-1] < 2**31 else np.int64)


def _tokens_of(tokens: Tokens, rows: NDArray[np.intp]) -> Tokens:
    documents = pa.LargeListArray.from_arrays(tokens.offsets.astype(np.int64), tokens.ids).take(rows)
    return Tokens(documents.values.to_numpy(), documents.offsets.to_numpy(), tokens.words)
