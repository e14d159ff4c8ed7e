"""Cluster documents by the cosine of their tf-idf rows."""

import torch
from torch import Tensor

from seedtopic.core.sparse import SparseMatrix

_MOST_SAMPLED_DOCUMENTS = 30_000


def cluster(documents: SparseMatrix, clusters: int) -> Tensor:
    """Documents x clusters, one-hot."""
    return torch.eye(clusters, device=documents.values.device)[nearest_centre(documents, clusters)]


def nearest_centre(documents: SparseMatrix, clusters: int, rounds: int = 8) -> Tensor:
    """Each document's cluster, by spherical k-means from a random partition."""
    device = documents.values.device
    sampled = torch.randperm(documents.shape[0], device=device)[:_MOST_SAMPLED_DOCUMENTS]
    sample = documents.take(sampled)
    one_hot = torch.eye(clusters, device=device)
    nearest = torch.arange(len(sampled), device=device) % clusters
    for remaining in reversed(range(rounds)):
        centres = sample.T @ one_hot.index_select(0, nearest)
        centres /= centres.square().sum(0).sqrt().clamp_min(1e-12)
        nearest = ((sample if remaining else documents) @ centres).argmax(1)
    return nearest
