from pydantic import PositiveFloat
from torch import Tensor

from seedtopic.components.posteriors.context import ContextPosterior
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register


@register("posterior", "TemperedPosterior")
class TemperedPosterior(ContextPosterior):
    """ContextPosterior, in which a word leaves its document's topic more easily the longer the document is.

    A short text mostly keeps to one topic, and a long one does not. So the divergence of a document of n
    words is multiplied by the square root of `usual_words` / n, within `least` and `most`.
    """

    def __init__(
        self, usual_words: PositiveFloat = 100.0, least: PositiveFloat = 0.7, most: PositiveFloat = 1.6
    ) -> None:
        super().__init__()
        self.usual_words = usual_words
        self.least = least
        self.most = most

    def forward(
        self, counts: SparseMatrix, log_theta: Tensor, log_phi: Tensor, log_beta: Tensor
    ) -> tuple[Tensor, Tensor]:
        reconstruction, divergence = super().forward(counts, log_theta, log_phi, log_beta)
        temperature = (self.usual_words / counts.row_sums()).sqrt()
        return reconstruction, divergence * temperature.clamp(self.least, self.most)
