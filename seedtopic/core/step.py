"""One batch on its way through the neural model, as every loss term sees it."""

from functools import cached_property
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from seedtopic.core.passages import Passages
from seedtopic.core.sparse import SparseMatrix

if TYPE_CHECKING:
    from seedtopic.core.kinds import Encoding
    from seedtopic.core.neural import NeuralModel


class Step:
    """Attributes:
    rows: B, the documents' positions in the training corpus.
    counts: B x V.
    words: U, the words that occur in the batch. On a GPU, all words.
    word_counts: B x U.
    log_theta: B x K, a sample while training and softmax(mean) otherwise.
    """

    def __init__(self, model: "NeuralModel", rows: Tensor, counts: SparseMatrix) -> None:
        self.model = model
        self.rows = rows
        self.counts = counts
        self.words, self.word_counts = counts.compact()
        self.encoding = model.encode(counts)
        logits = self.encoding.mean
        if model.training:
            logits = logits + (self.encoding.log_variance / 2).exp() * torch.randn_like(logits)
        self.log_theta = logits.log_softmax(1)

    @cached_property
    def log_phi(self) -> Tensor:
        """U x K: each word's distribution over topics, out of context."""
        return self.model.encode_words(self.words).log_softmax(1)

    def encode_copy(self, counts: SparseMatrix) -> "Encoding":
        """Encode other counts for the same documents, such as an augmentation's."""
        texts = self.counts.texts if isinstance(self.counts, Passages) else None
        return self.model.encode(counts if texts is None else Passages.of(counts, texts))
