"""Cluster documents by the cosine of their tf-idf rows."""

import torch
from torch import Tensor

from seedtopic.core.sparse import SparseMatrix

_MOST_SAMPLED_DOCUMENTS = 30_000


def cluster(documents: SparseMatrix, clusters: int, rounds: int = 8) -> Tensor:
    """Spherical k-means from a random partition. Returns documents x clusters, one-hot."""
    device = documents.values.device
    sampled = torch.randperm(documents.shape[0], device=device)[:_MOST_SAMPLED_DOCUMENTS]
    sample = documents.take(sampled)
    one_hot = torch.eye(clusters, device=device)
    members = one_hot[torch.arange(len(sampled), device=device) % clusters]
    for remaining in reversed(range(rounds)):
        centres = sample.T @ members
        centres /= centres.square().sum(0).sqrt().clamp_min(1e-12)
        similarity = (sample if remaining else documents) @ centres
        members = one_hot.index_select(0, similarity.argmax(1))
    return members
