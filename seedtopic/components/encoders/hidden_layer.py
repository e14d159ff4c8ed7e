"""What the shipped document encoders share: one hidden layer, and two heads on it."""

from pydantic import PositiveInt
from torch import Tensor

from seedtopic.components.layers import Dropout, Linear
from seedtopic.core.kinds import DocumentEncoder, Encoding
from seedtopic.core.problem import Shape
from seedtopic.registry.arguments import BelowOne


class HiddenLayerEncoder(DocumentEncoder):
    def __init__(self, hidden_size: PositiveInt = 256, dropout: BelowOne = 0.2) -> None:
        super().__init__()
        self.hidden_size = hidden_size
        self.dropout = Dropout(dropout)

    def allocate(self, shape: Shape, embedding_size: int) -> None:
        self.heads = Linear(self.hidden_size, 2 * shape.topics).start_small()

    def read_out(self, hidden_input: Tensor, embedding: Tensor) -> Encoding:
        mean, log_variance = self.heads(self.dropout(hidden_input.relu())).chunk(2, dim=1)
        return Encoding(mean, log_variance, embedding)
