"""The training counts on a device, and the statistics that components share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from torch.nn.functional import pad

from seedtopic.core.sparse import SparseMatrix

Texts = Sequence[str] | None
"""Each document as it was written. It is there if a component `uses` "texts"."""
_FLOATS_IN_A_REGISTER = 16
_weighed: WeakKeyDictionary[SparseMatrix, tuple[Tensor, SparseMatrix]] = WeakKeyDictionary()


def tfidf(counts: SparseMatrix, idf: Tensor) -> SparseMatrix:
    """`(1 + log count) * idf`, in rows of unit length."""
    # Several parts of a model weigh the same counts. A GPU would have to be waited for to compare them.
    if not idf.is_cpu or idf.requires_grad or counts.values.requires_grad:
        return _tfidf(counts, idf)
    if counts not in _weighed or not _weighed[counts][0].equal(idf):
        _weighed[counts] = idf.clone(), _tfidf(counts, idf)
    return _weighed[counts][1]


def _tfidf(counts: SparseMatrix, idf: Tensor) -> SparseMatrix:
    weights = counts.values.log().add_(1).mul_(counts.by_column(idf))
    lengths = counts.with_values(weights.square()).row_sums().sqrt_()
    return counts.with_values(weights.div_(counts.by_row(lengths)))


def normalize(scores: Tensor, dim: int) -> Tensor:
    """Scale non-negative scores to sum to 1. Where they are all 0, they stay so."""
    return scores / scores.sum(dim, keepdim=True).clamp_min(1e-30)


def softmax(logits: Tensor) -> Tensor:
    """Of each row."""
    return _widened(logits).softmax(1)[:, : logits.shape[1]].contiguous()


def log_softmax(logits: Tensor) -> Tensor:
    """Of each row."""
    return _widened(logits).log_softmax(1)[:, : logits.shape[1]].contiguous()


def _widened(logits: Tensor) -> Tensor:
    """On a CPU, torch's softmax takes up to nine times as long for rows that do not fill a register."""
    missing = _FLOATS_IN_A_REGISTER - logits.shape[1]
    return pad(logits, (0, missing), value=-torch.inf) if logits.is_cpu and missing > 0 else logits


@dataclass(frozen=True, eq=False)
class Corpus:
    """Documents x words. No document is empty, and every word occurs."""

    counts: SparseMatrix
    texts: Texts = None
    _apart: list[Any] = field(default_factory=list, init=False, repr=False)

    def __len__(self) -> int:
        return self.counts.shape[0]

    @property
    def device(self) -> torch.device:
        return self.counts.values.device

    @cached_property
    def document_frequency(self) -> Tensor:
        return self.counts.pattern.column_sizes.float()

    @cached_property
    def word_shares(self) -> Tensor:
        """Each word's share of all tokens."""
        return normalize(self.counts.T.row_sums(), 0)

    @cached_property
    def idf(self) -> Tensor:
        return 1 + ((1 + len(self)) / (1 + self.document_frequency)).log()

    @cached_property
    def tfidf(self) -> SparseMatrix:
        return tfidf(self.counts, self.idf)

    @cached_property
    def presence(self) -> SparseMatrix:
        return self.counts.with_values(torch.ones_like(self.counts.values))

    def tfidf_apart(self, words: Tensor) -> tuple[SparseMatrix, SparseMatrix]:
        """The tf-idf of the flagged words, and of all others. Each stage of a fit asks for the same words."""
        if not self._apart or not self._apart[0].equal(words):
            tfidf, is_flagged = self.tfidf, self.tfidf.by_column(words)
            others = tfidf.with_values(tfidf.values.masked_fill(is_flagged, 0))
            self._apart[:] = words.clone(), tfidf.keeping(is_flagged), others
        return self._apart[1], self._apart[2]

    def seed_documents(self, seeds: Tensor) -> Tensor:
        """Documents x topics: each seed spreads its share of its topic evenly over its documents."""
        return self.presence @ (normalize(seeds, 0) / self.document_frequency[:, None])

    def texts_at(self, rows: Tensor) -> Texts:
        return None if self.texts is None else [self.texts[row] for row in rows.tolist()]
