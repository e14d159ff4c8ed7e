import torch
from torch import Tensor, nn

from seedtopic.components.encoders.hidden_layer import HiddenLayerEncoder
from seedtopic.core.kinds import Encoding
from seedtopic.core.problem import Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register


@register("encoder", "BagOfWords")
class BagOfWords(HiddenLayerEncoder):
    """A hidden layer on the words' shares of the document, with weights apart from the embeddings."""

    def allocate(self, shape: Shape, embedding_size: int) -> None:
        super().allocate(shape, embedding_size)
        self.weights = nn.Parameter(torch.randn(shape.words, self.hidden_size).mul_(0.02))
        self.bias = nn.Parameter(torch.zeros(self.hidden_size))

    def forward(self, counts: SparseMatrix, embeddings: Tensor) -> Encoding:
        shares = counts.normalize_rows()
        return self.read_out(shares.pool(self.weights) + self.bias, shares.pool(embeddings))
