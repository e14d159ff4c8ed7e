"""What the regularizers on a graph of documents share."""

from abc import abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import pad

from seedtopic.components.graphs import symmetric_graph
from seedtopic.core.kinds import Regularizer, Step
from seedtopic.core.problem import Problem


class PartnerAgreement(Regularizer):
    """Each document of a batch should agree with one of its partners, drawn from the whole corpus."""

    term: str

    def __init__(self, weight: float, distance: Callable[[Tensor, Tensor], Tensor]) -> None:
        super().__init__(weight)
        self.distance = distance

    @abstractmethod
    def find_pairs(self, problem: Problem) -> Tensor | None:
        """N x 2 rows of partners, in either order."""

    def prepare(self, problem: Problem) -> None:
        pairs, self.corpus = self.find_pairs(problem), problem.corpus
        pairs = self.corpus.counts.pattern.columns.new_zeros(0, 2) if pairs is None else pairs
        graph = symmetric_graph(pairs, len(problem.corpus)).pattern
        # The spare entry gives a document without partners somewhere to point.
        self.offsets, self.partners = graph.offsets, pad(graph.columns, (0, 1))

    def forward(self, step: Step) -> dict[str, Tensor]:
        starts = self.offsets[step.rows]
        sizes = self.offsets[step.rows + 1] - starts
        drawn = starts + (torch.rand_like(sizes, dtype=torch.float64) * sizes).long()
        rows = self.partners[drawn]
        theirs = step.model.encode(self.corpus.counts.take(rows), self.corpus.texts_at(rows)).mean
        return {self.term: (self.distance(step.encoding.mean, theirs) * (sizes > 0)).mean()}
