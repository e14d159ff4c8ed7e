"""The order in which training sees the documents."""

import math

import torch
from torch import Tensor

from seedtopic.core.corpus import Corpus
from seedtopic.core.sparse import SparseMatrix

# A step pushes the code for this out of the CPU's cache, so small batches are cheaper to take in a run.
_ENTRIES_AT_ONCE = 16_000


class Batches:
    """Shuffles at the start of each epoch. The host knows each batch's size without asking the device."""

    def __init__(self, corpus: Corpus, batch_size: int) -> None:
        self._corpus = corpus
        self._batch_size = batch_size
        self._per_epoch = math.ceil(len(corpus) / batch_size)
        self._sizes = corpus.counts.pattern.offsets.diff().cpu()
        self._at_once = max(int(_ENTRIES_AT_ONCE * self._per_epoch / len(corpus.counts.values)), 1)

    def use_order(self, order: Tensor) -> None:
        self.order = order
        self._ready: dict[int, SparseMatrix] = {}
        self._rows = order.to(self._corpus.device).split(self._batch_size)
        self._row_sizes = self._sizes[order].split(self._batch_size)

    def at(self, step: int) -> tuple[Tensor, SparseMatrix]:
        """The rows of a step, from 0, and their counts."""
        position = step % self._per_epoch
        if position == 0:
            self.use_order(torch.randperm(len(self._corpus), device="cpu"))
        if position not in self._ready:
            self._ready = {at: self._take(at) for at in range(position, self._per_epoch)[: self._at_once]}
        return self._rows[position], self._ready.pop(position)

    def _take(self, position: int) -> SparseMatrix:
        counts = self._corpus.counts.take(self._rows[position], int(self._row_sizes[position].sum()))
        counts.compact()  # every step needs this, and the pattern keeps it
        return counts
