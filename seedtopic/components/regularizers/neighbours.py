from typing import Literal

from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from seedtopic.components.graphs import neighbour_pairs
from seedtopic.components.regularizers.divergences import squared_distance, symmetric_divergence
from seedtopic.components.regularizers.partners import PartnerAgreement
from seedtopic.core.problem import Problem
from seedtopic.registry import register


@register("regularizer", "Neighbours")
class Neighbours(PartnerAgreement):
    """A document should agree with its `count` nearest neighbours by tf-idf cosine.

    Those that chose it count too. The paper names this ablation but gives no formula, so this is an
    interpretation. In a corpus of over `exact_up_to` documents the search is approximate.
    """

    term = "neighbour_agreement"

    def __init__(
        self,
        weight: NonNegativeFloat = 5.0,
        count: PositiveInt = 5,
        distance: Literal["symmetric-kl", "squared"] = "symmetric-kl",
        exact_up_to: PositiveInt = 20_000,
    ) -> None:
        super().__init__(weight, squared_distance if distance == "squared" else symmetric_divergence)
        self.count = count
        self.exact_up_to = exact_up_to

    def find_pairs(self, problem: Problem) -> Tensor:
        return neighbour_pairs(problem.corpus.tfidf, self.count, self.exact_up_to)
