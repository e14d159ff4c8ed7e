"""Layers that several components use."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from seedtopic.components.products import fast_linear
from seedtopic.core.corpus import tfidf
from seedtopic.core.problem import Shape
from seedtopic.core.sparse import SparseMatrix


class Linear(nn.Linear):
    """A linear layer that trains fast, and scores in float64: float32 rounds differently by batch size."""

    def forward(self, input: Tensor) -> Tensor:
        if self.training:
            return fast_linear(input, self.weight, self.bias)
        return functional.linear(input.double(), self.weight.double(), self.bias.double()).to(input.dtype)

    def start_small(self) -> "Linear":
        """Make the first outputs nearly 0, so that they do not drown a warm start."""
        nn.init.normal_(self.weight, std=0.01)
        nn.init.zeros_(self.bias)
        return self


class Dropout(nn.Dropout):
    """The same from uniform numbers, which a CPU draws three times faster than Bernoulli ones."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p):
            return input
        return input * torch.rand_like(input).ge_(self.p).div_(1 - self.p)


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


class TfidfLayer(nn.Module):
    """Topic scores that are linear in tf-idf. Its weights are given, not trained."""

    idf: Tensor
    weights: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.register_buffer("idf", torch.ones(shape.words))
        self.register_buffer("weights", torch.zeros(shape))

    def fill(self, idf: Tensor, weights: Tensor) -> None:
        self.idf.copy_(idf)
        self.weights.copy_(weights)

    def forward(self, counts: SparseMatrix) -> Tensor:
        return tfidf(counts, self.idf) @ self.weights


def principal_components(vectors: Tensor, width: int) -> Tensor:
    """The rows in their `width` main directions, or as they are if they are no wider."""
    if vectors.shape[1] <= width:
        return vectors
    return vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -width:]
