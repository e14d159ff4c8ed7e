"""The forms in which documents arrive: texts, token lists, or a matrix that is counted already."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
from scipy import sparse

from seedtopic.core.text.strings import Strings, taken
from seedtopic.errors import SeedTopicError

MOST_CHARACTERS = 20_000_000
_SAMPLED_DOCUMENTS = 200
_TOKEN_LISTS = (list, tuple, np.ndarray)


@dataclass(frozen=True, eq=False)
class Input:
    """Checked documents: a list of texts or token lists, or a matrix with the word of each column."""

    documents: Any
    pretokenized: bool = False
    columns: Sequence[str] | None = None

    @classmethod
    def of(cls, documents: Any, columns: Sequence[str] | None = None) -> "Input":
        if sparse.issparse(documents):
            return cls(_checked_matrix(documents, columns), True, columns)
        if isinstance(documents, Strings):
            return cls(documents)
        documents = _as_list(documents)
        kinds = set(map(type, documents))
        pretokenized = any(issubclass(kind, _TOKEN_LISTS) for kind in kinds)
        if pretokenized and any(issubclass(kind, str) for kind in kinds):
            raise SeedTopicError("The documents mix texts and token lists. Give all of them in one form.")
        return cls(documents, pretokenized)

    def __len__(self) -> int:
        return len(self.documents) if self.columns is None else self.documents.shape[0]

    def take(self, rows: Any) -> "Input":
        some = taken(self.documents, rows) if self.columns is None else self.documents[rows]
        return Input(some, self.pretokenized, self.columns)

    def texts(self, rows: Any = None) -> Iterator[str]:
        """`text` for these documents, or for all."""
        if isinstance(self.documents, Strings):
            yield from self.documents if rows is None else taken(self.documents, rows)
        else:
            yield from map(self.text, range(len(self)) if rows is None else rows)

    def text(self, row: int) -> str:
        """A document as text. From a matrix, that is its words in no particular order."""
        if self.columns is not None:
            entries = slice(*self.documents.indptr[row : row + 2])
            words = np.repeat(self.documents.indices[entries], self.documents.data[entries].astype(int))
            return " ".join(self.columns[word] for word in words)
        document = self.documents[row]
        if isinstance(document, _TOKEN_LISTS):
            return " ".join(token for token in document if isinstance(token, str))
        return document if isinstance(document, str) else ""

    def encoded(self) -> Iterable[bytes]:
        """All `texts` in UTF-8."""
        if isinstance(self.documents, Strings):
            return self.documents.array.cast("binary").to_pylist()
        return (text.encode(errors="replace") for text in self.texts())

    def part(self, row: int, start: int, stop: int) -> str:
        """These characters of a text, or these tokens of a list."""
        return Input([self.documents[row][start:stop]]).text(0) if stop else ""

    def sample(self, rows: Sequence[int] | None = None) -> str:
        """A few thousand characters from all over the documents, to detect their language."""
        rows = range(len(self)) if rows is None else rows
        texts = (
            self.text(row).split(maxsplit=400)[:400] for row in rows[:: 1 + len(rows) // _SAMPLED_DOCUMENTS]
        )
        # A long text may start with headers, and a short one has no word to spare.
        return " ".join(" ".join(words[len(words) // 3 * (len(words) > 30) :][:20])[:120] for words in texts)


def require_length(characters: int, number: int) -> None:
    if characters > MOST_CHARACTERS:
        raise SeedTopicError(f"Document {number} has over {MOST_CHARACTERS:,} characters. Split it.")


def column_words(vocabulary: Iterable[str] | Mapping[str, int] | None) -> list[str] | None:
    """The word of each column, from a list or from a mapping such as CountVectorizer's `vocabulary_`."""
    if not isinstance(vocabulary, Mapping):
        return None if vocabulary is None else [str(word) for word in vocabulary]
    if set(vocabulary.values()) != set(range(len(vocabulary))):
        raise SeedTopicError("vocabulary must be a list of words, or map each word to its column number.")
    return sorted(vocabulary, key=vocabulary.__getitem__)


def one_each(what: str, values: Iterable[Any], documents: int) -> Sequence[Any]:
    """A list or column with a value for each document, by position."""
    values = values.to_pylist() if hasattr(values, "to_pylist") else values
    listed = values if isinstance(values, Strings) else list(values)
    if len(listed) != documents:
        raise SeedTopicError(f"There are {len(listed):,} {what} for {documents:,} documents. Give one each.")
    return listed


def _as_list(documents: Any) -> list[Any]:
    is_table = getattr(documents, "ndim", 1) != 1 or hasattr(documents, "column_names")
    is_one = isinstance(documents, str | bytes | Mapping | PathLike)
    if is_table or is_one or not (isinstance(documents, Iterable) or hasattr(documents, "to_pylist")):
        raise SeedTopicError(
            f"Expected a list or column of texts, a list of token lists or a SciPy sparse matrix, "
            f"not a {type(documents).__name__}. Put a single text in a list; from a table, pass one column."
        )
    if hasattr(documents, "to_pylist"):
        return documents.to_pylist()
    return documents.tolist() if hasattr(documents, "tolist") else list(documents)


def _checked_matrix(counts: Any, columns: Sequence[str] | None) -> sparse.csr_array:
    if columns is None:
        raise SeedTopicError("A count matrix needs the word of each column: pass vocabulary=words.")
    if counts.ndim != 2 or counts.shape[1] != len(columns):
        raise SeedTopicError(
            f"The count matrix has shape {counts.shape}, but the vocabulary has {len(columns):,} words. "
            "Give one row for each document and one column for each word."
        )
    matrix = sparse.csr_array(counts, dtype=np.float32)
    values = matrix.data
    if not (
        values.min(initial=0) >= 0 and values.max(initial=0) < np.inf and (values == np.rint(values)).all()
    ):
        raise SeedTopicError("Counts must be whole numbers, 0 or more. Pass raw counts, not tf-idf weights.")
    return matrix
