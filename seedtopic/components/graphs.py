"""Graphs between documents: from links, or from each document's most similar others."""

import math

import torch
from torch import Tensor

from seedtopic.components.clustering import nearest_centre
from seedtopic.core.sparse import SparseMatrix

_BLOCK_ROWS = 256
_CELL_DOCUMENTS = 2000
_PARTITIONS = 3


def symmetric_graph(pairs: Tensor, nodes: int) -> SparseMatrix:
    """Nodes x nodes, with an entry each way for every one of the N x 2 pairs."""
    ends = torch.cat([pairs, pairs.flip(1)])
    return SparseMatrix.from_entries(ends[:, 0], ends[:, 1], ends.new_ones(len(ends)).float(), (nodes, nodes))


def neighbour_pairs(documents: SparseMatrix, count: int, exact_up_to: int) -> Tensor:
    """N x 2: each document with its `count` most similar others, among those with any similarity.

    In a larger corpus than `exact_up_to`, a document meets only those in its own cluster, in each of a few
    clusterings. The cost then grows with the corpus and not with its square.
    """
    everyone = torch.arange(documents.shape[0], device=documents.values.device)
    if len(everyone) <= exact_up_to:
        similarity, others = most_similar(documents, count)
    else:
        tries = [_within_cells(documents, everyone, count, exact_up_to) for _ in range(_PARTITIONS)]
        others, order = torch.cat([found for _, found in tries], 1).sort(dim=1, stable=True)
        similarity = torch.cat([values for values, _ in tries], 1).gather(1, order)
        similarity[:, 1:] *= others[:, 1:] != others[:, :-1]
        similarity, order = similarity.topk(count, 1)
        others = others.gather(1, order)
    return torch.stack([everyone[:, None].expand_as(others), others], 2)[similarity > 0]


def most_similar(documents: SparseMatrix, count: int, block_rows: int = _BLOCK_ROWS) -> tuple[Tensor, Tensor]:
    """Documents x `count` similarities and rows, found block by block. A tie goes to the lower row."""
    _, documents = documents.compact()
    total, found = documents.shape[0], []
    for rows in torch.arange(total, device=documents.values.device).split(block_rows):
        similarity = (documents @ documents.take(rows).dense().T).T
        similarity = torch.nn.functional.pad(similarity, (0, max(0, count + 1 - total))).contiguous()
        similarity.scatter_(1, rows[:, None], 0)
        values, others = similarity.topk(count + 1, 1)
        tied = (values[:, -1] == values[:, -2]) & (values[:, -1] > 0)
        others[tied] = similarity[tied].argsort(dim=1, descending=True, stable=True)[:, : count + 1]
        found.append((values[:, :count], others[:, :count].clamp_max(total - 1)))
    return torch.cat([values for values, _ in found]), torch.cat([others for _, others in found])


def _within_cells(documents: SparseMatrix, rows: Tensor, count: int, largest: int) -> tuple[Tensor, Tensor]:
    """`most_similar` for `documents`, which are these `rows` of the corpus, inside ever smaller clusters."""
    cell_size = min(_CELL_DOCUMENTS, largest)
    if len(rows) <= 2 * cell_size:
        similarity, others = most_similar(documents, count)
        return similarity, rows[others]
    cells = nearest_centre(documents, min(math.ceil(len(rows) / cell_size), 64))
    order, sizes = cells.argsort(stable=True), cells.bincount().tolist()
    # Copies of one text cannot be clustered, so they are simply cut in two.
    groups = order.chunk(2) if max(sizes) > 0.9 * len(rows) else order.split([size for size in sizes if size])
    found = [_within_cells(documents.take(group), rows[group], count, largest) for group in groups]
    back = order.argsort()
    return torch.cat([values for values, _ in found])[back], torch.cat([others for _, others in found])[back]
