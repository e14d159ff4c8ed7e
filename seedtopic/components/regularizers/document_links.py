from pydantic import NonNegativeFloat
from torch import Tensor

from seedtopic.components.regularizers.divergences import symmetric_divergence
from seedtopic.components.regularizers.partners import PartnerAgreement
from seedtopic.core.problem import Problem
from seedtopic.registry import register


@register("regularizer", "DocumentLinks")
class DocumentLinks(PartnerAgreement):
    """A document should agree with those that `--links` joins it to, such as the papers that it cites."""

    uses = frozenset({"links"})
    term = "link_agreement"

    def __init__(self, weight: NonNegativeFloat = 20.0) -> None:
        super().__init__(weight, symmetric_divergence)

    def find_pairs(self, problem: Problem) -> Tensor | None:
        return problem.links
