import torch
from torch import Tensor

from seedtopic.components.encoders.mean_embeddings import MeanEmbeddings
from seedtopic.core.corpus import tfidf
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register


@register("encoder", "TfidfEmbeddings")
class TfidfEmbeddings(MeanEmbeddings):
    """A hidden layer on the sum of the words' embeddings, weighted by unit-length tf-idf."""

    idf: Tensor

    def allocate(self, shape: Shape, embedding_size: int) -> None:
        super().allocate(shape, embedding_size)
        self.register_buffer("idf", torch.ones(shape.words))

    def prepare(self, problem: Problem) -> None:
        self.idf.copy_(problem.corpus.idf)

    def word_weights(self, counts: SparseMatrix) -> SparseMatrix:
        return tfidf(counts, self.idf)
