import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.functional import softplus

from seedtopic.components.layers import BatchNorm, Dropout, Linear
from seedtopic.core.kinds import DocumentEncoder, Encoding
from seedtopic.core.problem import Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register
from seedtopic.registry.arguments import BelowOne


@register("encoder", "DeepCounts")
class DeepCounts(DocumentEncoder):
    """The encoder of ProdLDA and ETM: two softplus layers on counts, or on shares if `normalised`."""

    def __init__(
        self,
        hidden_size: PositiveInt = 100,
        dropout: BelowOne = 0.2,
        normalised: bool = False,
        batch_norm: bool = True,
    ) -> None:
        super().__init__()
        self.hidden_size = hidden_size
        self.dropout = Dropout(dropout)
        self.normalised = normalised
        self.batch_norm = batch_norm

    def allocate(self, shape: Shape, embedding_size: int) -> None:
        self.weights = nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape.words, self.hidden_size)))
        self.bias = nn.Parameter(torch.zeros(self.hidden_size))
        self.hidden = Linear(self.hidden_size, self.hidden_size)
        self.heads = Linear(self.hidden_size, 2 * shape.topics)
        self.norm = BatchNorm(2 * shape.topics) if self.batch_norm else nn.Identity()

    def forward(self, counts: SparseMatrix, embeddings: Tensor) -> Encoding:
        shares = counts.normalize_rows()
        first = (shares if self.normalised else counts).pool(self.weights) + self.bias
        second = self.dropout(_softplus(self.hidden(_softplus(first, self.training)), self.training))
        mean, log_variance = self.norm(self.heads(second)).chunk(2, dim=1)
        return Encoding(mean, log_variance, shares.pool(embeddings))


def _softplus(values: Tensor, training: bool) -> Tensor:
    """In float32, the last bit depends on a value's place in the batch."""
    return softplus(values) if training else softplus(values.double()).float()
