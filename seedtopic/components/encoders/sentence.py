import torch
from pydantic import PositiveInt
from torch import Tensor
from torch.nn.functional import pad

from seedtopic.components.embedders.sentences import SentenceEmbedder
from seedtopic.components.encoders.tfidf_embeddings import TfidfEmbeddings
from seedtopic.components.layers import Linear
from seedtopic.core.corpus import Texts
from seedtopic.core.kinds import Encoding
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register
from seedtopic.registry.arguments import BelowOne


@register("encoder", "SentenceEncoder")
class SentenceEncoder(TfidfEmbeddings):
    """TfidfEmbeddings with a second input: the text's vector from a frozen, pretrained sentence encoder.

    `model` is that of a SentenceEmbedder. The first `width` numbers of its vectors are read.
    """

    uses = frozenset({"texts"})
    extra = "pretrained"
    adopted = ("embedder",)
    centre: Tensor

    def __init__(
        self,
        model: str = "auto",
        width: PositiveInt = 1024,
        hidden_size: PositiveInt = 256,
        dropout: BelowOne = 0.2,
    ) -> None:
        super().__init__(hidden_size, dropout)
        self.embedder = SentenceEmbedder(model, width=width)
        self.width = width

    def allocate(self, shape: Shape, embedding_size: int) -> None:
        super().allocate(shape, embedding_size)
        self.sentence_layer = Linear(self.width, self.hidden_size)
        self.register_buffer("centre", torch.zeros(self.width))

    def prepare(self, problem: Problem) -> None:
        super().prepare(problem)
        self.embedder, vectors = self.embedder.fit(problem)
        self.centre[: self.embedder.width] = vectors.documents.mean(0)

    def forward(self, counts: SparseMatrix, embeddings: Tensor, texts: Texts = None) -> Encoding:
        embedding = self.word_weights(counts).pool(embeddings)
        vectors = pad(self.embedder(counts, texts), (0, self.width - self.embedder.width))
        return self.read_out(self.hidden(embedding) + self.sentence_layer(vectors - self.centre), embedding)
