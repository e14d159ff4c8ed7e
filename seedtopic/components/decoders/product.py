import torch
from torch import Tensor, nn

from seedtopic.components.layers import BatchNorm, Dropout
from seedtopic.core.kinds import Decoder
from seedtopic.core.problem import Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register
from seedtopic.registry.arguments import BelowOne


@register("decoder", "ProductDecoder")
class ProductDecoder(Decoder):
    """ProdLDA's decoder (Srivastava and Sutton 2017): softmax(batch norm(theta . W))."""

    is_mixture = False

    def __init__(self, dropout: BelowOne = 0.2) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)

    def allocate(self, shape: Shape, embedding_size: int) -> None:
        self.weights = nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape)))
        self.norm = BatchNorm(shape.words)

    def start_at(self, topic_words: Tensor) -> None:
        self.weights.data.copy_(topic_words.log())

    def forward(self) -> Tensor:
        """The distribution for a document that is all one topic."""
        return self.norm.frozen(self.weights.T).T.log_softmax(0)

    def likelihoods(self, theta: Tensor, counts: SparseMatrix) -> Tensor:
        log_chances = self.norm(self.dropout(theta) @ self.weights.T).log_softmax(1)
        return log_chances[counts.pattern.rows, counts.pattern.columns].exp()

    def word_scores(self) -> Tensor:
        return self.weights
