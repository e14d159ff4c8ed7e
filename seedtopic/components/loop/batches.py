"""The order in which training sees the documents."""

import math

import torch
from torch import Tensor

from seedtopic.core.corpus import Corpus
from seedtopic.core.sparse import SparseMatrix


class Batches:
    """Shuffles at the start of each epoch. The host knows each batch's size without asking the device."""

    def __init__(self, corpus: Corpus, batch_size: int) -> None:
        self._corpus = corpus
        self._batch_size = batch_size
        self._per_epoch = math.ceil(len(corpus) / batch_size)
        self._sizes = corpus.counts.pattern.offsets.diff().cpu()

    def use_order(self, order: Tensor) -> None:
        self.order = order
        self._rows = order.to(self._corpus.device).split(self._batch_size)
        self._row_sizes = self._sizes[order].split(self._batch_size)

    def at(self, step: int) -> tuple[Tensor, SparseMatrix]:
        """The rows of a step, from 0, and their counts."""
        position = step % self._per_epoch
        if position == 0:
            self.use_order(torch.randperm(len(self._corpus), device="cpu"))
        rows = self._rows[position]
        return rows, self._corpus.counts.take(rows, int(self._row_sizes[position].sum()))
