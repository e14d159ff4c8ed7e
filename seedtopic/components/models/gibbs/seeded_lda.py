import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveFloat, PositiveInt
from scipy import sparse
from torch import Tensor

from seedtopic.components.models.gibbs.sampler import GibbsModel, Sampling, distributions, keep
from seedtopic.components.models.gibbs.seed_mixture import add_mixture, mixed_distributions
from seedtopic.components.models.gibbs.state import Doubles
from seedtopic.core.corpus import normalize
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register
from seedtopic.registry.arguments import BelowOne


@register("model", "SeededLda")
class SeededLda(GibbsModel):
    """SeededLDA (Jagarlamudi et al. 2012): a topic draws the share `seed_share` of its tokens from its seeds.

    With `groups`, a document also takes its prior from one of the seed sets that it has a word of.
    """

    seeds: Tensor
    profiles: Tensor

    def __init__(
        self,
        seed_share: BelowOne = 0.7,
        groups: bool = True,
        alpha: PositiveFloat | None = 1.0,
        beta: PositiveFloat = 0.01,
        seed_beta: PositiveFloat = 0.01,
        sweeps: PositiveInt = 1000,
    ) -> None:
        super().__init__(alpha, beta, sweeps)
        self.seed_share = seed_share
        self.groups = groups
        self.seed_beta = seed_beta

    def allocate(self, shape: Shape) -> None:
        super().allocate(shape)
        self.register_buffer("seeds", torch.zeros(shape))
        self.register_buffer("profiles", torch.zeros(shape.topics, shape.topics))

    def start(self, problem: Problem) -> Sampling:
        sampling = super().start(problem)
        self.seeds.copy_(problem.seeds > 0)
        is_seed = self.seeds.cpu().numpy() > 0
        add_mixture(sampling, is_seed, beta=self.seed_beta, start_share=1, share=self.seed_share)
        if self.groups:
            self._alpha = sampling.chain.alphas[0, 0]
            self._allowed = self._allowed_groups(problem.corpus.counts).cpu().numpy() > 0
            sampling.chain = sampling.chain._replace(alphas=np.zeros((problem.shape.topics,) * 2))
            self._choose_groups(sampling, np.zeros(self._allowed.shape))
        return sampling

    def between_sweeps(self, sampling: Sampling) -> None:
        if self.groups:
            self._choose_groups(sampling, group_scores(sampling.chain.document_counts, sampling.chain.alphas))

    def read_out(self, sampling: Sampling) -> None:
        super().read_out(sampling)
        keep(self.word_distributions, mixed_distributions(sampling))
        keep(self.profiles, sampling.chain.alphas)

    def prior(self, counts: SparseMatrix) -> Tensor:
        return (normalize(self._allowed_groups(counts), 1).double() @ self.profiles.double()).float()

    def _allowed_groups(self, counts: SparseMatrix) -> Tensor:
        has_seed = counts @ self.seeds > 0
        return (has_seed | ~has_seed.any(1, keepdim=True)).float()

    def _choose_groups(self, sampling: Sampling, scores: Doubles) -> None:
        """All documents choose at once, and each group's profile is then counted from its documents."""
        chain = sampling.chain
        scores = np.where(self._allowed, scores, -np.inf).astype(np.float32)
        chances = np.exp(scores - scores.max(axis=1, keepdims=True)).cumsum(axis=1)
        chain.groups[:] = (chances < sampling.random.random((len(scores), 1)) * chances[:, -1:]).sum(axis=1)
        members = sparse.csc_array(
            (np.ones(len(scores)), chain.groups, np.arange(len(scores) + 1)), scores.shape[::-1]
        )
        chain.alphas[:] = distributions((members @ chain.document_counts + self._alpha).T).T


def group_scores(document_counts: Doubles, profiles: Doubles) -> NDArray[np.float64]:
    """Documents x groups: the sum over topics of log Gamma(n_dk + psi_gk) / Gamma(psi_gk)."""
    counts = sparse.csr_array(document_counts)
    longest = counts.max(axis=0).toarray().ravel().astype(np.int64)
    rising = [
        np.log(psi + np.arange(most)[:, None]).cumsum(axis=0)
        for psi, most in zip(profiles.T, longest, strict=True)
    ]
    rows = (np.cumsum(longest) - longest)[counts.indices] + counts.data.astype(np.int64) - 1
    picks = sparse.csr_array((np.ones(len(rows)), rows, counts.indptr), (len(document_counts), longest.sum()))
    return picks @ np.concatenate(rising)
