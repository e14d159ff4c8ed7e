"""Count the words of documents, in chunks and on several threads."""

import functools
import math
from bisect import bisect_left
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.text.inputs import Input, require_length
from seedtopic.core.text.literals import Literals
from seedtopic.core.text.occurrences import count_changes
from seedtopic.core.text.patterns import Patterns
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.strings import Strings, among, as_strings, lengths_of
from seedtopic.core.text.tokenizer import Tokens, fold, numbered

# Tokenizing takes several times the text's memory, so each thread takes this many characters at a time.
_CHUNK_SIZE = 16_000_000
_MOST_THREADS = 4
_Block = tuple[sparse.csr_array, Tokens]


@dataclass(frozen=True, eq=False)
class Counts:
    """Documents x distinct folded words in alphabetical order, before any is filtered out."""

    matrix: sparse.csr_array
    words: Sequence[str]
    rules: TextRules
    source: Input
    tokens: Tokens | None
    """The documents' words in order. A matrix has none."""

    def __len__(self) -> int:
        return self.matrix.shape[0]

    @functools.cached_property
    def spread(self) -> NDArray[np.intp]:
        return spread_of(self.matrix)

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
        words, own, new = _inserted(counts.words, list(compress(patterns, occurs)))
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

    def count(chunk: Sequence[Any]) -> _Block:
        tokens = rules.tokenize(chunk, source.pretokenized)
        return _matrix_of(tokens), tokens

    threads = min(pa.cpu_count(), _MOST_THREADS)
    if len(chunks := _chunks(source, threads)) == 1:
        matrix, tokens = count(chunks[0])
    else:
        with ThreadPoolExecutor(threads) as pool:
            matrix, tokens = _stack(list(pool.map(count, chunks)))
    return Counts(matrix, tokens.words, rules, source, tokens)


def spread_of(matrix: sparse.csr_array) -> NDArray[np.intp]:
    """The number of documents that hold each word."""
    spread = np.zeros(matrix.shape[1], np.intp)
    np.add.at(spread, matrix.indices, 1)  # `bincount` would first copy the indices to 64 bits
    return spread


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
    kept = np.flatnonzero((targets >= 0).take(matrix.indices[entries]))
    ends = np.searchsorted(kept, offsets - offsets[0]).astype(offsets.dtype)
    cells = matrix.data[entries].take(kept), targets.take(matrix.indices[entries].take(kept)), ends
    moved = sparse.csr_array(cells, (len(offsets) - 1, width))
    moved.eliminate_zeros()
    moved.sum_duplicates()
    return moved


def _matrix_of(tokens: Tokens) -> sparse.csr_array:
    # One sort of all cells is twice as fast as SciPy's sort of each row.
    documents = len(tokens.offsets) - 1
    cells = np.repeat(np.arange(documents, dtype=np.int64) << 32, np.diff(tokens.offsets))
    cells |= tokens.ids
    cells.sort()
    entries = np.ones(len(cells), np.float32), cells.astype(np.int32), tokens.offsets.copy()
    matrix = sparse.csr_array(entries, (documents, len(tokens.words)))
    matrix.sum_duplicates()
    return matrix


def _chunks(source: Input, threads: int) -> list[Sequence[Any]]:
    sizes = lengths_of(source.documents)
    if len(sizes):
        require_length(sizes.max(), int(sizes.argmax()) + 1)
    size = _CHUNK_SIZE // 8 if source.pretokenized else _CHUNK_SIZE
    if (total := int(sizes.sum())) < 1.5 * size:  # joining chunks takes time too
        return [source.documents]
    chunks = threads * math.ceil(total / size / threads)  # so that the threads end together
    starts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) * chunks // total)) + 1
    return [source.documents[start:stop] for start, stop in pairwise([0, *starts, len(source)])]


def _numbering(word_lists: Sequence[Sequence[str]]) -> tuple[Strings, list[NDArray[np.int32]]]:
    """All the words in alphabetical order, and the places in it of each list's words."""
    words, places = numbered(pa.concat_arrays(list(map(as_strings, word_lists))))
    return words, np.split(places, np.cumsum(list(map(len, word_lists)))[:-1])


def _inserted(words: Sequence[str], few: list[str]) -> tuple[Strings, NDArray[np.int32], NDArray[np.int32]]:
    """`_numbering` for words that are in order already, and a few more."""
    missing = sorted(set(compress(few, ~among(few, words))))
    order = np.insert(
        np.arange(len(words)),
        [bisect_left(words, word) for word in missing],
        len(words) + np.arange(len(missing)),
    )
    merged = pa.concat_arrays([as_strings(words), as_strings(missing)]).take(order)
    own = np.flatnonzero(order < len(words)).astype(np.int32)
    return Strings(merged), own, pc.index_in(as_strings(few), merged).to_numpy()


@functools.lru_cache(1)  # a model is given matrices with the same columns again and again
def _column_numbering(columns: tuple[str, ...]) -> tuple[Strings, NDArray[np.int32]]:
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
