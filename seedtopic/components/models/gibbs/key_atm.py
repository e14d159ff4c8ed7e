import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy.special import gammaln

from seedtopic.components.models.gibbs.sampler import GibbsModel, Sampling, keep
from seedtopic.components.models.gibbs.seed_mixture import add_mixture, mixed_distributions
from seedtopic.components.models.gibbs.state import Doubles
from seedtopic.core.problem import Problem
from seedtopic.registry import register

_ALPHA_RANGE = np.log(1e-9), np.log(100)
# Weighted counts are sums of floats, so an empty cell can hold a little rounding error.
_EMPTY = 1e-6


@register("model", "KeyAtm")
class KeyAtm(GibbsModel):
    """The base keyATM (Eshima et al. 2020): seed distributions with a learned share, and a learned alpha.

    With `weighted`, a token counts as its word's information in bits. A token's topic and switch are drawn
    together, which has the same posterior as the authors' two draws.
    """

    def __init__(
        self,
        beta: PositiveFloat = 0.01,
        seed_beta: PositiveFloat = 0.1,
        gamma1: PositiveFloat = 1.0,
        gamma2: PositiveFloat = 1.0,
        weighted: bool = True,
        learn_alpha: bool = True,
        sweeps: PositiveInt = 1500,
    ) -> None:
        super().__init__(None, beta, sweeps)
        self.seed_beta = seed_beta
        self.gamma = float(gamma1), float(gamma2)
        self.weighted = weighted
        self.learn_alpha = learn_alpha

    def start(self, problem: Problem) -> Sampling:
        sampling, is_seed = super().start(problem), problem.seeds.cpu().numpy() > 0
        chain = sampling.chain
        chain.alphas[:] = 1 / problem.shape.topics
        if self.weighted:
            smoothed = chain.word_counts.sum(axis=1) + 1
            chain.word_weights[:] = np.maximum(-np.log2(smoothed / smoothed.sum()), 1e-3)
        add_mixture(sampling, is_seed, beta=self.seed_beta, start_share=0.7, gamma=self.gamma)
        self._prior_shapes = np.where(is_seed.any(axis=0), 1.0, 2.0)
        return sampling

    def between_sweeps(self, sampling: Sampling) -> None:
        if self.learn_alpha:
            alpha = sampling.chain.alphas[0]
            alpha[:] = draw_alpha(alpha, sampling.chain.document_counts, self._prior_shapes, sampling.random)

    def read_out(self, sampling: Sampling) -> None:
        super().read_out(sampling)
        keep(self.word_distributions, mixed_distributions(sampling))


def draw_alpha(alpha: Doubles, counts: Doubles, shapes: Doubles, random: np.random.Generator) -> Doubles:
    """One step on the posterior of alpha, under Gamma(shapes, 1) priors and documents x topics counts.

    Given q_d ~ Beta(sum of alpha, length of d), the topics are independent, and only the counts above 0
    matter. Each topic then takes a Metropolis step on log alpha, as wide as its posterior.
    """
    # In logs, because Gamma(a) with a small shape underflows.
    log_first = (
        np.log(random.gamma(alpha.sum() + 1, size=len(counts)))
        - random.exponential(size=len(counts)) / alpha.sum()
    )
    log_second = np.log(random.gamma(counts @ np.ones(len(alpha))).clip(1e-300))
    log_q = (log_first - np.logaddexp(log_first, log_second)).sum()
    cells = np.flatnonzero(counts > _EMPTY)
    topics, values = cells % len(alpha), counts.ravel()[cells]
    holders = np.bincount(topics, minlength=len(alpha))

    def log_density(a: Doubles) -> Doubles:
        rising = np.bincount(topics, gammaln(values + a[topics]), len(a)) - holders * gammaln(a)
        return shapes * np.log(a) + a * (log_q - 1) + rising

    proposal = np.log(alpha) + 2.4 * random.standard_normal(len(alpha)) / np.sqrt(holders + shapes)
    inside = (proposal > _ALPHA_RANGE[0]) & (proposal < _ALPHA_RANGE[1])
    gain = log_density(np.exp(proposal)) - log_density(alpha)
    return np.where(inside & (-random.exponential(size=len(alpha)) < gain), np.exp(proposal), alpha)
