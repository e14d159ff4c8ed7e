"""Count the words of documents, in chunks and on several threads."""

import functools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, compress, pairwise
from operator import length_hint
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.text.inputs import MOST_CHARACTERS, Input
from seedtopic.core.text.patterns import Matcher, Patterns
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.tokenizer import Tokens, fold
from seedtopic.errors import SeedTopicError

# Tokenizing takes several times the text's memory, so each thread takes this many characters at a time.
_CHUNK_SIZE = 16_000_000
_MOST_THREADS = 4
_Block = tuple[sparse.csr_array, list[str]]


@dataclass(frozen=True, eq=False)
class Counts:
    """Documents x distinct folded words in alphabetical order, before any is filtered out."""

    matrix: sparse.csr_array
    words: list[str]
    rules: TextRules
    source: Input

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def take(self, rows: Any) -> "Counts":
        return (
            self
            if rows is None
            else Counts(self.matrix[rows], self.words, self.rules, self.source.take(rows))
        )

    def in_order(self) -> Iterator[Tokens] | None:
        """The tokens again, chunk by chunk, for those who need their order. A matrix has none."""
        if self.source.columns is not None:
            return None
        return (self.rules.tokenize(chunk, self.source.pretokenized) for chunk in _chunks(self.source))


def count_words(source: Input, rules: TextRules, patterns: Patterns) -> Counts:
    spellings: dict[str, str] = {}  # so that the chunks share one copy of each word

    def count(chunk: Sequence[Any]) -> _Block:
        tokens = rules.tokenize(chunk, source.pretokenized)
        ones, shape = np.ones(len(tokens.ids), np.float32), (len(chunk), len(tokens.words))
        matrix = sparse.csr_array((ones, tokens.ids.copy(), tokens.offsets.copy()), shape)
        matrix.sum_duplicates()
        return with_patterns(matrix, list(map(spellings.setdefault, tokens.words, tokens.words)), tokens)

    def with_patterns(matrix: sparse.csr_array, words: list[str], tokens: Tokens | None) -> _Block:
        if not patterns or not (found := Matcher(words, rules).count(patterns, matrix, tokens)).nnz:
            return matrix, words
        occurs = found.sum(axis=0) > 0
        return _merge_columns(
            sparse.hstack([matrix, found[:, occurs]], "csr"), [*words, *compress(patterns, occurs)]
        )

    if source.columns is not None:
        blocks = [with_patterns(*_merge_columns(source.documents, source.columns), None)]
    elif len(chunks := _chunks(source)) == 1:
        blocks = [count(chunks[0])]
    else:
        with ThreadPoolExecutor(min(torch.get_num_threads(), _MOST_THREADS)) as pool:
            blocks = list(pool.map(count, chunks))
    return Counts(*_stack(blocks), rules, source)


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


def _merge_columns(matrix: sparse.csr_array, columns: Sequence[str]) -> _Block:
    words, targets = _column_numbering(tuple(columns))
    return rename_columns(matrix, targets, len(words)), words


@functools.lru_cache(1)  # a model is given matrices with the same columns again and again
def _column_numbering(columns: tuple[str, ...]) -> tuple[list[str], NDArray[np.int32]]:
    words, [targets] = _numbering([list(map(fold, columns))])
    return words, targets


def _stack(blocks: list[_Block]) -> _Block:
    """Join blocks of documents that each have their own words. Each block is freed once it is copied."""
    if len(blocks) == 1:
        return blocks[0]
    words, places = _numbering([words for _, words in blocks])
    offsets = np.cumsum(np.concatenate([[0], *(np.diff(matrix.indptr) for matrix, _ in blocks)]))
    offsets = offsets.astype(np.int32 if offsets[-1] < 2**31 else np.int64)
    values, columns = np.empty(offsets[-1], np.float32), np.empty(offsets[-1], offsets.dtype)
    done = 0
    for targets in places:
        matrix, _ = blocks.pop(0)
        values[done : done + matrix.nnz] = matrix.data
        columns[done : done + matrix.nnz] = targets.take(matrix.indices)
        done += matrix.nnz
    return sparse.csr_array((values, columns, offsets), (len(offsets) - 1, len(words))), words
