"""What the Gibbs samplers share: the chain, its loop, and scoring by fold-in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from seedtopic.components.kernels import as_tokens, load_kernel, numpy_random
from seedtopic.components.models.gibbs.state import Chain, DocumentPairs, Doubles, SeedMixture, WordFactors
from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import Model
from seedtopic.core.kinds.base import History
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.progress import steps_with_progress
from seedtopic.core.sparse import SparseMatrix

_FOLD_IN_ROUNDS = 50


@dataclass
class Sampling:
    """A chain with its factors."""

    chain: Chain
    random: np.random.Generator
    mixture: SeedMixture | None = None
    factors: WordFactors | None = None
    pairs: DocumentPairs | None = None

    def sweep(self) -> float:
        """Returns the share of tokens that moved."""
        uniforms = self.random.random(len(self.chain.words), np.float32)
        kernel = load_kernel("models.gibbs.sweep")
        return kernel.sweep(self.chain, uniforms, self.mixture, self.factors, self.pairs) / len(uniforms)

    def count(self) -> None:
        """Fill the tables from the tokens' topics."""
        chain, K = self.chain, len(self.chain.topic_counts)
        documents = np.repeat(np.arange(len(chain.groups)), np.diff(chain.offsets))
        weights, regular = chain.word_weights[chain.words].astype(np.float64), chain.topics < K
        chain.document_counts[:] = tally(documents, chain.topics % K, chain.document_counts.shape, weights)
        chain.word_counts[:] = tally(chain.words[regular], chain.topics[regular], chain.word_counts.shape)
        chain.topic_counts[:] = np.bincount(chain.topics[regular], weights[regular], K)
        if mixture := self.mixture:
            rows, topics = mixture.rows[chain.words[~regular]], chain.topics[~regular] - K
            mixture.word_counts[:] = tally(rows, topics, mixture.word_counts.shape)
            mixture.topic_counts[:] = np.bincount(topics, weights[~regular], K)

    def start_at_seeds(self, is_seed: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Move each token of a seed to one of the seed's own topics. Returns those tokens."""
        tokens = np.flatnonzero(is_seed.sum(axis=1)[self.chain.words])
        allowed = is_seed[self.chain.words[tokens]]
        self.chain.topics[tokens] = (allowed * (1 + self.random.random(allowed.shape, np.float32))).argmax(
            axis=1
        )
        return tokens


class GibbsModel(Model):
    """A sampler runs on one CPU core, whatever the device. Scoring folds documents into frozen topics."""

    word_distributions: Tensor
    word_factors: Tensor
    alpha_weights: Tensor

    def __init__(self, alpha: float | None, beta: float, sweeps: int) -> None:
        super().__init__()
        self.alpha = alpha
        self.beta = beta
        self.sweeps = sweeps

    def allocate(self, shape: Shape) -> None:
        self.register_buffer("word_distributions", torch.zeros(shape))
        self.register_buffer("word_factors", torch.ones(shape))
        self.register_buffer("alpha_weights", torch.zeros(shape.topics))

    def start(self, problem: Problem) -> Sampling:
        """The first state: plain LDA with random topics. A subclass adds its factors, and counts again."""
        (V, K), D, random = problem.shape, len(problem.corpus), numpy_random()
        words, offsets = as_tokens(problem.corpus.counts)
        chain = Chain(
            words,
            offsets,
            random.integers(K, size=len(words), dtype=np.int32),
            np.ones(V, np.float32),
            np.zeros((D, K)),
            np.zeros((V, K), np.float32),
            np.zeros(K),
            np.full((1, K), 50 / K if self.alpha is None else float(self.alpha)),
            np.zeros(D, np.int32),
            float(self.beta),
        )
        sampling = Sampling(chain, random)
        sampling.count()
        return sampling

    def between_sweeps(self, sampling: Sampling) -> None:
        """Update whatever the sweep holds fixed."""

    def read_out(self, sampling: Sampling) -> None:
        """Keep what scoring needs, from the last state."""
        keep(self.word_distributions, distributions(sampling.chain.word_counts + self.beta))
        keep(self.alpha_weights, sampling.chain.alphas[0])
        if factors := sampling.factors:
            logs = factors.logs - factors.logs.max(axis=1, keepdims=True)
            keep(self.word_factors, np.where(factors.rows[:, None] < 0, 1, np.exp(logs)[factors.rows]))

    def fit(self, problem: Problem) -> History:
        sampling, moved = self.start(problem), []
        for _ in steps_with_progress("Sampling: sweep", self.sweeps):
            moved.append(sampling.sweep())
            self.between_sweeps(sampling)
        self.read_out(sampling)
        return {"share_of_tokens_moved": moved}

    def prior(self, counts: SparseMatrix) -> Tensor:
        """alpha for these documents: K, or B x K."""
        return self.alpha_weights

    def proportions(self, counts: SparseMatrix) -> Tensor:
        words, compacted = counts.compact()
        phi, alpha = self._emissions(words), self.prior(counts)
        theta = phi.new_full((counts.shape[0], phi.shape[1]), 1 / phi.shape[1])
        for _ in range(_FOLD_IN_ROUNDS):
            scaled = compacted.with_values(compacted.values / compacted.sampled_product(theta, phi))
            theta = normalize(alpha + theta * (scaled @ phi), 1)
        return theta

    def topic_words(self) -> Tensor:
        return self.word_distributions

    def word_topics(self, proportions: Tensor, words: Tensor) -> Tensor:
        return normalize(proportions * self._emissions(words), 1)

    def _emissions(self, words: Tensor) -> Tensor:
        return normalize(self.word_distributions[words] * self.word_factors[words], 1)


def tally(rows: Any, columns: Any, shape: tuple[int, ...], weights: Doubles | None = None) -> Doubles:
    cells = rows.astype(np.int64) * shape[1] + columns
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape).astype(np.float64)


def distributions(weights: NDArray[np.floating]) -> Doubles:
    return weights / weights.sum(axis=0, dtype=np.float64).clip(1e-300)


def keep(buffer: Tensor, values: NDArray[Any]) -> None:
    buffer.copy_(torch.as_tensor(values, device="cpu"))


def table_rows(chosen: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Number the chosen words from 0, and give the others -1."""
    return np.where(chosen, np.cumsum(chosen) - 1, -1).astype(np.int32)
