import numpy as np
from numpy.typing import NDArray

from seedtopic.core.kinds import Pool, ReviewStrategy
from seedtopic.registry import register


@register("review", "RandomReview")
class RandomReview(ReviewStrategy):
    """Any documents, with equal chances. It is the baseline for the other strategies."""

    def forward(self, pool: Pool, count: int, random: np.random.Generator) -> NDArray[np.intp]:
        return random.choice(len(pool.probabilities), count, replace=False)
