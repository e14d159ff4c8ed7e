from torch import Tensor

from seedtopic.core.kinds import Posterior
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register


@register("posterior", "MeanFieldPosterior")
class MeanFieldPosterior(Posterior):
    """A word has the same topics in every document, q = phi."""

    def forward(
        self, counts: SparseMatrix, log_theta: Tensor, log_phi: Tensor, log_beta: Tensor
    ) -> tuple[Tensor, Tensor]:
        phi = log_phi.exp()
        reconstruction = -(counts @ (phi * log_beta)).sum(1)
        return reconstruction, (counts @ (phi * log_phi) - (counts @ phi) * log_theta).sum(1)

    def assign(self, log_theta: Tensor, log_phi: Tensor) -> Tensor:
        return log_phi.exp()
