import torch
from pydantic import PositiveInt
from torch import Tensor
from torch.nn.functional import pad

from seedtopic.components.encoders.tfidf_embeddings import TfidfEmbeddings
from seedtopic.components.layers import Linear
from seedtopic.components.sentences import DEFAULT_MODEL, sentence_vectors
from seedtopic.core.corpus import Texts
from seedtopic.core.kinds import Encoding
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.errors import SeedTopicError
from seedtopic.registry import register
from seedtopic.registry.arguments import BelowOne


@register("encoder", "SentenceEncoder")
class SentenceEncoder(TfidfEmbeddings):
    """TfidfEmbeddings with a second input: the text's vector from a frozen, pretrained sentence encoder.

    `model` is a name on Hugging Face, or a folder. The first `width` numbers of its vectors are read.
    """

    uses = frozenset({"texts"})
    extra = "pretrained"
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
        self.centre.copy_(self._vectors(problem.corpus.texts, download=True).mean(0))

    def forward(self, counts: SparseMatrix, embeddings: Tensor, texts: Texts = None) -> Encoding:
        embedding = self.word_weights(counts).pool(embeddings)
        return self.read_out(
            self.hidden(embedding) + self.sentence_layer(self._vectors(texts) - self.centre), embedding
        )

    def _vectors(self, texts: Texts, download: bool = False) -> Tensor:
        if texts is None:
            raise SeedTopicError("SentenceEncoder reads texts, so a loss term must give them to `encode`.")
        vectors = sentence_vectors(self.model, texts, self.centre.device, download=download)
        return pad(vectors, (0, self.width - vectors.shape[1]))
