"""How a text is put: all of its words, stop words too, and each pair of neighbours."""

import zlib
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc
import torch
from scipy import sparse
from torch import Tensor, nn

from seedtopic.core.corpus import tfidf
from seedtopic.core.sparse import SparseMatrix
from seedtopic.core.text.strings import as_strings

_BUCKETS = 2**19
_MIXER = 1_000_003
_BLOCK_TEXTS = 8192


def wording_counts(texts: Sequence[str]) -> sparse.csr_array:
    """Texts x buckets. Words and pairs are hashed, so that a saved model holds no phrase of any document.

    scikit-learn's HashingVectorizer does the same, several times more slowly.
    """
    # The pattern is slow, so it splits each distinct piece only once.
    pieces = pc.ascii_split_whitespace(pc.utf8_lower(as_strings(texts)))
    distinct = pieces.flatten().dictionary_encode()
    split = pc.split_pattern_regex(distinct.dictionary, r"[^\pL\pM\pN]+").take(distinct.indices)
    tokens, rows = split.flatten(), pc.list_parent_indices(pieces).take(pc.list_parent_indices(split))
    is_word = pc.not_equal(tokens, "")
    words, rows = tokens.filter(is_word).dictionary_encode(), rows.filter(is_word).to_numpy()
    codes = np.array([zlib.crc32(word.encode()) for word in words.dictionary.to_pylist()], np.int64)
    singles, has_next = codes[words.indices.to_numpy()], rows[1:] == rows[:-1]
    pairs = (singles[:-1] * _MIXER + singles[1:])[has_next]
    cells = np.r_[rows, rows[1:][has_next]], np.r_[singles, pairs] % _BUCKETS
    return sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), shape=(len(texts), _BUCKETS))


class WordingLayer(nn.Module):
    """Scores that are linear in the tf-idf of a text's wording. Only `width` buckets have a weight."""

    idf: Tensor
    buckets: Tensor
    weights: Tensor

    def __init__(self, width: int, topics: int) -> None:
        super().__init__()
        self.register_buffer("idf", torch.zeros(_BUCKETS, dtype=torch.float16))
        self.register_buffer("buckets", torch.zeros(width, dtype=torch.int64))
        self.register_buffer("weights", torch.zeros(width, topics))

    def count_corpus(self, texts: Sequence[str]) -> None:
        """What only one text holds says nothing of any other, and so weighs next to nothing."""
        blocks = (texts[start : start + _BLOCK_TEXTS] for start in range(0, len(texts), _BLOCK_TEXTS))
        spread = np.sum([np.bincount(wording_counts(b).indices, minlength=_BUCKETS) for b in blocks], axis=0)
        self.idf.copy_(
            torch.as_tensor(np.where(spread > 1, 1 + np.log((1 + len(texts)) / (1 + spread)), 1e-3))
        )

    def features(self, texts: Sequence[str]) -> SparseMatrix:
        return tfidf(SparseMatrix.from_scipy(wording_counts(texts), self.idf.device), self.idf.float())

    def forward(self, texts: Sequence[str]) -> Tensor:
        used, features = self.features(texts).compact()
        table = self.weights.new_zeros(len(used), self.weights.shape[1])
        has_weight = torch.isin(used, self.buckets)
        table[has_weight] = self.weights[torch.searchsorted(self.buckets, used[has_weight].long())]
        return features @ table
