import torch
from pydantic import PositiveInt
from torch import Tensor
from torch.nn.functional import pad

from seedtopic.components.encoders.tfidf_embeddings import TfidfEmbeddings
from seedtopic.components.sentences import DEFAULT_MODEL, sentence_vectors, texts_of
from seedtopic.core.kinds import Encoding
from seedtopic.core.layers import Linear
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register
from seedtopic.registry.arguments import BelowOne


@register("encoder", "SentenceEncoder")
class SentenceEncoder(TfidfEmbeddings):
    """TfidfEmbeddings with a second input: the text's vector from a frozen, pretrained sentence encoder.

    `model` is a name on Hugging Face, or a folder. The first `width` numbers of its vectors are read.
    """

    uses = frozenset({"texts"})
    centre: Tensor

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        width: PositiveInt = 1024,
        hidden_size: PositiveInt = 256,
        dropout: BelowOne = 0.2,
    ) -> None:
        super().__init__(hidden_size, dropout)
        self.model = model
        self.width = width

    def allocate(self, shape: Shape, embedding_size: int) -> None:
        super().allocate(shape, embedding_size)
        self.sentence_layer = Linear(self.width, self.hidden_size)
        self.register_buffer("centre", torch.zeros(self.width))

    def prepare(self, problem: Problem) -> None:
        super().prepare(problem)
        self.centre.copy_(self._vectors(problem.corpus.counts, download=True).mean(0))

    def forward(self, counts: SparseMatrix, embeddings: Tensor) -> Encoding:
        embedding = self.word_weights(counts).pool(embeddings)
        return self.read_out(
            self.hidden(embedding) + self.sentence_layer(self._vectors(counts) - self.centre), embedding
        )

    def _vectors(self, counts: SparseMatrix, download: bool = False) -> Tensor:
        vectors = sentence_vectors(self.model, texts_of(counts), self.centre.device, download=download)
        return pad(vectors, (0, self.width - vectors.shape[1]))
