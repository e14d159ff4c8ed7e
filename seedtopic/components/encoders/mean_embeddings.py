from torch import Tensor

from seedtopic.components.encoders.hidden_layer import HiddenLayerEncoder
from seedtopic.components.layers import Linear
from seedtopic.core.kinds import Encoding
from seedtopic.core.problem import Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register


@register("encoder", "MeanEmbeddings")
class MeanEmbeddings(HiddenLayerEncoder):
    """The paper's encoder: a hidden layer on the mean of the tokens' embeddings."""

    def allocate(self, shape: Shape, embedding_size: int) -> None:
        super().allocate(shape, embedding_size)
        self.hidden = Linear(embedding_size, self.hidden_size)

    def word_weights(self, counts: SparseMatrix) -> SparseMatrix:
        return counts.normalize_rows()

    def forward(self, counts: SparseMatrix, embeddings: Tensor) -> Encoding:
        embedding = self.word_weights(counts).pool(embeddings)
        return self.read_out(self.hidden(embedding), embedding)
