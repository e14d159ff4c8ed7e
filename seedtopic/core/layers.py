"""Layers that several components use."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from seedtopic.core.corpus import tfidf
from seedtopic.core.problem import Shape
from seedtopic.core.sparse import SparseMatrix


class Linear(nn.Linear):
    """A linear layer that scores in float64, since float32 products round differently by batch size."""

    def forward(self, input: Tensor) -> Tensor:
        if self.training:
            return super().forward(input)
        return functional.linear(input.double(), self.weight.double(), self.bias.double()).to(input.dtype)

    def start_small(self) -> "Linear":
        """Make the first outputs nearly 0, so that they do not drown a warm start."""
        nn.init.normal_(self.weight, std=0.01)
        nn.init.zeros_(self.bias)
        return self


class BatchNorm(nn.Module):
    """Batch normalisation that learns a shift and no scale. A batch of one uses the running statistics."""

    mean: Tensor
    variance: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.shift = nn.Parameter(torch.zeros(width))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("variance", torch.ones(width))

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or len(input) == 1:
            return self.frozen(input)
        return functional.batch_norm(input, self.mean, self.variance, training=True) + self.shift

    def frozen(self, input: Tensor) -> Tensor:
        return (input - self.mean) / (self.variance + 1e-5).sqrt() + self.shift


class TfidfScorer(nn.Module):
    """Topic scores that are linear in tf-idf. Its weights are given, not trained.

    With a `typical_lead`, a document's scores are divided by the square root of their lead (the best less the
    mean) relative to that. The order stays, but large leads are doubted and small ones trusted more.
    """

    idf: Tensor
    weights: Tensor
    typical_lead: Tensor

    def __init__(self, idf: Tensor, weights: Tensor, typical_lead: float = 0.0) -> None:
        super().__init__()
        self.register_buffer("idf", idf)
        self.register_buffer("weights", weights)
        self.register_buffer("typical_lead", weights.new_tensor(typical_lead))

    @classmethod
    def blank(cls, shape: Shape) -> "TfidfScorer":
        return cls(torch.ones(shape.words), torch.zeros(shape))

    def forward(self, counts: SparseMatrix) -> Tensor:
        scores = tfidf(counts, self.idf) @ self.weights
        return scores / torch.where(self.typical_lead > 0, temperature(scores, self.typical_lead), 1)


def temperature(scores: Tensor, typical_lead: Tensor | float) -> Tensor:
    lead = scores.amax(1, keepdim=True) - scores.mean(1, keepdim=True)
    return lead.div_(typical_lead).add_(0.08).sqrt_()


def principal_components(vectors: Tensor, width: int) -> Tensor:
    """The rows in their `width` main directions, or as they are if they are no wider."""
    if vectors.shape[1] <= width:
        return vectors
    return vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -width:]
