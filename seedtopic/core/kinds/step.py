"""One batch on its way through the neural model, as every loss term sees it."""

from functools import cached_property

from torch import Tensor

from seedtopic.core.corpus import Texts, log_softmax
from seedtopic.core.kinds.network import Encoding, Network
from seedtopic.core.sparse import SparseMatrix


class Step:
    """Attributes:
    rows: B, the documents' positions in the training corpus.
    counts: B x V.
    texts: B, if a component `uses` them.
    words: U, the words that occur in the batch. On a GPU, all words.
    word_counts: B x U.
    log_theta: B x K, a sample while training and softmax(mean) otherwise.
    """

    def __init__(
        self, model: Network, rows: Tensor, counts: SparseMatrix, texts: Texts, encoding: Encoding
    ) -> None:
        self.model = model
        self.rows = rows
        self.counts = counts
        self.words, self.word_counts = counts.compact()
        self.texts = texts
        self.encoding = encoding
        self.log_theta = log_softmax(encoding.sample() if model.training else encoding.mean)

    @property
    def used_words(self) -> Tensor | None:
        """`words`, or None for all. Selecting all rows would cost a GPU a sort in the backward pass."""
        return None if len(self.words) == self.counts.shape[1] else self.words

    @cached_property
    def log_phi(self) -> Tensor:
        """U x K: each word's distribution over topics, out of context."""
        return log_softmax(self.model.encode_words(self.used_words))

    def encode_copy(self, counts: SparseMatrix) -> Encoding:
        """Encode other counts for the same documents, such as an augmentation's."""
        return self.model.encode(counts, self.texts)
