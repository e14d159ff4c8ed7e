"""Count the words in any form of input: texts, token lists, or a matrix that is counted already."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.text.tokenizer import Tokens, adopt_tokens, as_strings, fold, is_filled, is_word, tokenize
from seedtopic.errors import SeedTopicError

Phrases = Mapping[str, Sequence[str]]
"""Terms to count as one word, each with the tokens that spell it."""

# Tokenizing takes several times the text's memory, so it works on this many characters at a time.
_CHUNK_SIZE = 16_000_000
MOST_CHARACTERS = 500_000_000


@dataclass(frozen=True)
class Counts:
    """Documents x distinct folded words, before any is filtered out."""

    matrix: sparse.csr_array
    words: pa.StringArray
    is_word: NDArray[np.bool_]
    """False for numbers, single letters and the like."""


def count_words(documents: Any, phrases: Phrases, columns: Sequence[str] | None = None) -> Counts:
    """Count `documents`. `columns` names the columns where they are a SciPy sparse matrix."""
    if sparse.issparse(documents):
        return _adopt_matrix(documents, columns)
    documents = _as_list(documents)
    pretokenized = any(isinstance(document, list | tuple | np.ndarray) for document in documents)
    if pretokenized and any(isinstance(document, str) for document in documents):
        raise SeedTopicError("The documents mix texts and token lists. Give all of them in one form.")
    blocks = []
    for chunk in _chunks(documents):
        tokens = _tokens(chunk, pretokenized)
        blocks.append(_with_phrases(tokens, phrases))
    matrix, words = _stack(blocks)
    return Counts(matrix, words, is_filled(words) if pretokenized else is_word(words))


def column_words(vocabulary: Iterable[str] | Mapping[str, int]) -> list[str]:
    """The word of each column, from a list or from a mapping such as CountVectorizer's `vocabulary_`."""
    if not isinstance(vocabulary, Mapping):
        return [str(word) for word in vocabulary]
    if set(vocabulary.values()) != set(range(len(vocabulary))):
        raise SeedTopicError("vocabulary must be a list of words, or map each word to its column number.")
    return sorted(vocabulary, key=vocabulary.__getitem__)


def rename_columns(matrix: sparse.csr_array, targets: NDArray[np.integer], width: int) -> sparse.csr_array:
    """Move column `c` to `targets[c]`, or drop it where that is negative. Columns that meet are summed."""
    columns = targets.astype(np.int32)[matrix.indices]
    kept = np.where(columns < 0, 0, matrix.data).astype(np.float32, copy=False)
    moved = sparse.csr_array((kept, columns.clip(0), matrix.indptr.copy()), shape=(matrix.shape[0], width))
    moved.eliminate_zeros()
    moved.sum_duplicates()
    return moved


def _as_list(documents: Any) -> list[Any]:
    if hasattr(documents, "to_pylist"):
        documents = documents.to_pylist()
    is_table = getattr(documents, "ndim", 1) != 1
    if (
        is_table
        or isinstance(documents, str | bytes | Mapping | PathLike)
        or not isinstance(documents, Iterable)
    ):
        raise SeedTopicError(
            f"Expected a list or column of texts, a list of token lists or a SciPy sparse matrix, "
            f"not a {type(documents).__name__}. Put a single text in a list; from a table, pass one column."
        )
    return list(documents)


def _chunks(documents: list[Any]) -> Iterator[list[Any]]:
    sizes = np.array([len(document) if hasattr(document, "__len__") else 0 for document in documents])
    if sizes.max(initial=0) > MOST_CHARACTERS:
        raise SeedTopicError(
            f"Document {sizes.argmax() + 1} has over {MOST_CHARACTERS:,} characters. Split it."
        )
    starts = np.flatnonzero(np.diff(np.cumsum(sizes) // _CHUNK_SIZE)) + 1
    for start, stop in zip([0, *starts], [*starts, len(documents)], strict=True):
        yield documents[start:stop]


def _tokens(documents: list[Any], pretokenized: bool) -> Tokens:
    try:
        if pretokenized:
            return adopt_tokens(pa.array(documents, pa.list_(pa.string()), from_pandas=True))
        return tokenize(as_strings(documents))
    except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
        raise SeedTopicError(f"Each document must be a string or a list of strings ({error}).") from None


def _with_phrases(tokens: Tokens, phrases: Phrases) -> tuple[sparse.csr_array, pa.StringArray]:
    counts = tokens.counts()
    if not phrases:
        return counts, tokens.words
    found = [tokens.documents_with(phrase) for phrase in phrases.values()]
    rows, columns = np.concatenate(found), np.repeat(np.arange(len(found)), [len(rows) for rows in found])
    extra = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), (counts.shape[0], len(found)))
    words = pa.concat_arrays([tokens.words, as_strings([*phrases])])
    return sparse.hstack([counts, extra], format="csr"), words


def _stack(blocks: list[tuple[sparse.csr_array, pa.StringArray]]) -> tuple[sparse.csr_array, pa.StringArray]:
    """Join blocks of documents that each number the words in their own way."""
    merged = pa.concat_arrays([words for _, words in blocks]).dictionary_encode()
    targets = np.split(merged.indices.to_numpy(), np.cumsum([len(words) for _, words in blocks])[:-1])
    renamed = []
    for block_targets in targets:
        matrix, _ = blocks.pop(0)  # frees each block as soon as it is copied
        renamed.append(rename_columns(matrix, block_targets, len(merged.dictionary)))
    return sparse.vstack(renamed, format="csr"), merged.dictionary


def _adopt_matrix(counts: Any, columns: Sequence[str] | None) -> Counts:
    if columns is None:
        raise SeedTopicError("A count matrix needs the word of each column: pass vocabulary=words.")
    if counts.ndim != 2 or counts.shape[1] != len(columns):
        raise SeedTopicError(
            f"The count matrix has shape {counts.shape}, but the vocabulary has {len(columns):,} words. "
            "Give one row for each document and one column for each word."
        )
    matrix = sparse.csr_array(counts, dtype=np.float32)
    if not np.all(np.isfinite(matrix.data) & (matrix.data >= 0) & (matrix.data == np.rint(matrix.data))):
        raise SeedTopicError("Counts must be whole numbers, 0 or more. Pass raw counts, not tf-idf weights.")
    matrix, words = _stack([(matrix, fold(as_strings(columns)))])
    return Counts(matrix, words, is_filled(words))
