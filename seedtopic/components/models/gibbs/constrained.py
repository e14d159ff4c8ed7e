import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from scipy import sparse
from torch import Tensor

from seedtopic.components.kernels import load_kernel
from seedtopic.components.models.gibbs.link_regression import draw_non_links, newton_step, prior_precisions
from seedtopic.components.models.gibbs.sampler import GibbsModel, Sampling, distributions, keep, table_rows
from seedtopic.components.models.gibbs.state import Chain, DocumentPairs, WordFactors
from seedtopic.core.guidance import Pairs
from seedtopic.core.problem import Problem, Shape
from seedtopic.errors import SeedTopicError
from seedtopic.registry import register


@register("model", "ConstrainedLda")
class ConstrainedLda(GibbsModel):
    """LDA with must-links between words, links between documents, or both: EC-LDA, RTM and EC-RTM.

    With `must_links` (Terragni et al. 2020), a word's topic k is multiplied by max(`floor`, n_vk) for
    each word v that it is joined to, or by `floor` + n_vk / n_v if `normalised`. With `links` (Chang and
    Blei 2009), a logistic regression on two documents' shared topics must explain the links, and
    `non_links` times as many sampled pairs without one. Its weights vary by `deviation` around a common
    one, whose own prior has `common_deviation`; the authors' code has 0 there. The fitted proportions are
    a mean over the later half of the sweeps. It takes no seeds.
    """

    coefficients: Tensor

    def __init__(
        self,
        must_links: bool = True,
        links: bool = True,
        floor: PositiveFloat = 1.0,
        normalised: bool = False,
        non_links: NonNegativeFloat = 1.0,
        intercept: bool = True,
        deviation: PositiveFloat = 1.0,
        common_deviation: NonNegativeFloat = 100.0,
        alpha: PositiveFloat | None = None,
        beta: PositiveFloat = 0.1,
        sweeps: PositiveInt = 1500,
    ) -> None:
        super().__init__(alpha, beta, sweeps)
        if links and intercept and not non_links:
            raise SeedTopicError(
                "ConstrainedLda.non_links: without any, the intercept alone explains the links. "
                "Sample some, or set ConstrainedLda.intercept = False."
            )
        self.uses = frozenset(name for name, used in (("must_links", must_links), ("links", links)) if used)
        self.floor = floor
        self.normalised = normalised
        self.non_links = non_links
        self.intercept = intercept
        self.deviation = deviation
        self.common_deviation = common_deviation

    def allocate(self, shape: Shape) -> None:
        super().allocate(shape)
        self.register_buffer("coefficients", torch.ones(shape.topics))

    def start(self, problem: Problem) -> Sampling:
        sampling = super().start(problem)
        if problem.must_links is not None and "must_links" in self.uses:
            sampling.factors = self.potentials(sampling.chain, problem.must_links.cpu().numpy())
        if problem.links is not None and "links" in self.uses:
            sampling.pairs = self._relate(sampling, problem.links.cpu().numpy())
        return sampling

    def _relate(self, sampling: Sampling, links: Pairs) -> DocumentPairs:
        documents, topics = sampling.chain.document_counts.shape
        non_links = draw_non_links(links, documents, round(self.non_links * len(links)), sampling.random)
        self._pairs = np.concatenate([links, non_links])
        self._signs = np.repeat([1.0, -1.0], [len(links), len(non_links)])
        self._precisions = prior_precisions(topics, self.deviation, self.common_deviation)
        self._done, self._late_counts = 0, np.zeros((documents, topics))
        graph = _both_ways(self._pairs, self._signs, documents)
        return DocumentPairs(graph.indptr, graph.indices, graph.data, np.zeros(topics + 1))

    def potentials(self, chain: Chain, must_links: Pairs) -> WordFactors:
        is_linked = np.bincount(must_links.ravel(), minlength=len(chain.word_counts)) > 0
        rows, floor = table_rows(is_linked), float(self.floor)
        graph = _both_ways(rows[must_links], np.ones(len(must_links)), int(is_linked.sum()))
        frequencies = chain.word_counts.sum(axis=1, dtype=np.float64) * self.normalised
        potentials = load_kernel("models.gibbs.sweep").potentials
        logs = graph @ potentials(chain.word_counts[is_linked], frequencies[is_linked], floor)
        return WordFactors(rows, logs, graph.indptr, graph.indices, floor, frequencies)

    def between_sweeps(self, sampling: Sampling) -> None:
        if sampling.pairs:
            chain, coefficients = sampling.chain, sampling.pairs.coefficients
            shares = np.full((len(chain.groups), len(coefficients)), float(self.intercept))
            shares[:, :-1] = chain.document_counts / np.diff(chain.offsets)[:, None]
            features = shares.take(self._pairs[:, 0], axis=0) * shares.take(self._pairs[:, 1], axis=0)
            coefficients[:] = newton_step(coefficients, features, self._signs, self._precisions)
            self._done += 1
            if self._done > self.sweeps // 2:
                self._late_counts += chain.document_counts + chain.alphas

    def read_out(self, sampling: Sampling) -> None:
        super().read_out(sampling)
        if sampling.pairs:
            keep(self.coefficients, sampling.pairs.coefficients[:-1])
            theta = distributions(self._late_counts.T).T
            self.fitted_proportions = torch.as_tensor(theta, dtype=torch.float32, device="cpu")

    def link_weights(self) -> Tensor:
        return self.coefficients


def _both_ways(pairs: np.ndarray, values: np.ndarray, nodes: int) -> sparse.csr_array:
    one_way = sparse.csr_array((values, tuple(pairs.T.astype(np.int32))), (nodes, nodes))
    return sparse.csr_array(one_way + one_way.T)
