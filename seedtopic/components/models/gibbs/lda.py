from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from seedtopic.components.models.gibbs.sampler import GibbsModel, Sampling, table_rows
from seedtopic.components.models.gibbs.state import WordFactors
from seedtopic.core.problem import Problem
from seedtopic.registry import register


@register("model", "Lda")
class Lda(GibbsModel):
    """Latent Dirichlet allocation (Blei et al. 2003), by collapsed Gibbs sampling. It takes no seeds.

    An `alpha` of None means 50 / K, here and in the other samplers.
    """

    uses = frozenset()

    def __init__(
        self, alpha: PositiveFloat | None = 0.1, beta: PositiveFloat = 0.01, sweeps: PositiveInt = 1000
    ) -> None:
        super().__init__(alpha, beta, sweeps)


@register("model", "ZLabelLda")
class ZLabelLda(GibbsModel):
    """LDA in which a seed's tokens prefer its topics (Andrzejewski and Zhu 2009).

    Every other topic is multiplied by 1 - `confidence`: 0 is plain LDA, and 1 a hard constraint.
    """

    def __init__(
        self,
        confidence: Annotated[float, Field(ge=0, le=1)] = 1.0,
        alpha: PositiveFloat | None = 0.1,
        beta: PositiveFloat = 0.01,
        sweeps: PositiveInt = 1000,
    ) -> None:
        super().__init__(alpha, beta, sweeps)
        self.confidence = confidence

    def start(self, problem: Problem) -> Sampling:
        sampling, is_seed = super().start(problem), problem.seeds.cpu().numpy() > 0
        seeds = is_seed.sum(axis=1) > 0
        # exp(-1000) is exactly 0, and unlike -inf it is safe under the kernel's fast arithmetic.
        logs = np.where(is_seed[seeds], 0, np.log(1 - self.confidence) if self.confidence < 1 else -1000.0)
        no_links = np.zeros(len(logs) + 1, np.int32), np.zeros(0, np.int32)
        sampling.factors = WordFactors(table_rows(seeds), logs, *no_links, 1.0, np.zeros(len(seeds)))
        if self.confidence:
            sampling.start_at_seeds(is_seed)
            sampling.count()
        return sampling


@register("model", "PriorWeightLda")
class PriorWeightLda(GibbsModel):
    """The simpler "seeded LDA" (Lu et al. 2011): LDA with pseudo-counts on the seeds.

    A seed gets 100 * `weight` * its frequency. As in R's seededlda, its topic's total leaves that out
    while sampling.
    """

    def __init__(
        self,
        weight: NonNegativeFloat = 0.01,
        alpha: PositiveFloat | None = 0.5,
        beta: PositiveFloat = 0.1,
        sweeps: PositiveInt = 2000,
    ) -> None:
        super().__init__(alpha, beta, sweeps)
        self.weight = weight

    def start(self, problem: Problem) -> Sampling:
        sampling = super().start(problem)
        counts = sampling.chain.word_counts
        counts += 100 * self.weight * counts.sum(axis=1, keepdims=True) * problem.seeds.cpu().numpy()
        return sampling
