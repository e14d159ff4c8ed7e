"""Cluster documents by the cosine of their tf-idf rows."""

import torch
from torch import Tensor

from seedtopic.core.sparse import SparseMatrix

_MOST_SAMPLED_DOCUMENTS = 30_000


def cluster(documents: SparseMatrix, clusters: int) -> Tensor:
    """Documents x clusters, one-hot."""
    return torch.eye(clusters, device=documents.values.device)[nearest_centre(documents, clusters)]


def steady_clusters(documents: SparseMatrix, clusters: int, rows: Tensor | None = None) -> Tensor:
    """`cluster` with no random choice, and with its centres learned from `rows` alone, if they are given."""
    device = documents.values.device
    rows = torch.arange(documents.shape[0], device=device) if rows is None else rows
    sampled = rows[:: 1 + len(rows) // _MOST_SAMPLED_DOCUMENTS]
    shuffled = sampled[fixed_shuffle(len(sampled), device)]
    return torch.eye(clusters, device=device)[_k_means(documents, shuffled, clusters)]


def fixed_shuffle(rows: int, device: torch.device) -> Tensor:
    """The same order on every call. Rows as they come may repeat their topics in a cycle."""
    return torch.randperm(rows, generator=torch.Generator().manual_seed(0), device="cpu").to(device)


def nearest_centre(documents: SparseMatrix, clusters: int) -> Tensor:
    """Each document's cluster, from a random partition."""
    sampled = torch.randperm(documents.shape[0], device=documents.values.device)[:_MOST_SAMPLED_DOCUMENTS]
    return _k_means(documents, sampled, clusters)


def _k_means(documents: SparseMatrix, sampled: Tensor, clusters: int, rounds: int = 8) -> Tensor:
    """Spherical k-means, from the sampled rows dealt out in turn."""
    device = documents.values.device
    one_hot = torch.eye(clusters, device=device)
    nearest = torch.arange(len(sampled), device=device) % clusters
    if len(sampled) < documents.shape[0]:
        sample = documents.take(sampled)
    else:  # left in their order, they share the corpus's transposition
        sample, nearest = documents, nearest[sampled.argsort()]
    for remaining in reversed(range(rounds)):
        centres = sample.T @ one_hot.index_select(0, nearest)
        centres /= centres.square().sum(0).sqrt().clamp_min(1e-12)
        nearest = ((sample if remaining else documents) @ centres).argmax(1)
    return nearest
