from torch import Tensor

from seedtopic.core.kinds import Posterior
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register

# The gradient divides by the square of Z, which must stay within float32.
_SMALLEST_NORMALIZER = 1e-15


@register("posterior", "ContextPosterior")
class ContextPosterior(Posterior):
    """The paper's posterior: a token's topics depend on its document, q = phi * theta / Z.

    With Z = theta . phi, both sums over q are sparse products, and q is never stored.
    """

    def forward(
        self, counts: SparseMatrix, log_theta: Tensor, log_phi: Tensor, log_beta: Tensor
    ) -> tuple[Tensor, Tensor]:
        theta, phi = log_theta.exp(), log_phi.exp()
        normalizers = counts.sampled_product(theta, phi).clamp_min(_SMALLEST_NORMALIZER)
        scaled = counts.with_values(counts.values / normalizers)
        reconstruction = -(theta * (scaled @ (phi * log_beta))).sum(1)
        log_normalizers = counts.with_values(counts.values * normalizers.log()).row_sums()
        return reconstruction, (theta * (scaled @ (phi * log_phi))).sum(1) - log_normalizers
