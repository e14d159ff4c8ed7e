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


class TfidfScorer(nn.Module):
    """Topic scores that are linear in tf-idf. Its weights are given, not trained."""

    idf: Tensor
    weights: Tensor

    def __init__(self, idf: Tensor, weights: Tensor) -> None:
        super().__init__()
        self.register_buffer("idf", idf)
        self.register_buffer("weights", weights)

    @classmethod
    def blank(cls, shape: Shape) -> "TfidfScorer":
        return cls(torch.ones(shape.words), torch.zeros(shape))

    def forward(self, counts: SparseMatrix) -> Tensor:
        return tfidf(counts, self.idf) @ self.weights
