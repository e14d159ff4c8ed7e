from pydantic import PositiveInt
from torch import Tensor

from seedtopic.components.layers import Linear
from seedtopic.core.kinds import WordEncoder
from seedtopic.core.problem import Shape
from seedtopic.registry import register


@register("word_encoder", "FeedForwardWords")
class FeedForwardWords(WordEncoder):
    """The paper's word encoder: one hidden layer on a word's embedding."""

    def __init__(self, hidden_size: PositiveInt = 256) -> None:
        super().__init__()
        self.hidden_size = hidden_size

    def allocate(self, shape: Shape, embedding_size: int) -> None:
        self.hidden = Linear(embedding_size, self.hidden_size)
        self.head = Linear(self.hidden_size, shape.topics).start_small()

    def forward(self, vectors: Tensor) -> Tensor:
        return self.head(self.hidden(vectors).relu())
