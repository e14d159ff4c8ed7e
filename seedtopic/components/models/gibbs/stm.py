from itertools import pairwise
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor

from seedtopic.components.kernels import as_tokens, load_kernel, numpy_random
from seedtopic.components.models.gibbs.sampler import distributions, keep
from seedtopic.components.models.gibbs.state import CategoryChain
from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import Model
from seedtopic.core.kinds.base import History
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.progress import steps_with_progress
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register


@register("model", "Stm")
class Stm(Model):
    """The seed-guided topic model (Li et al. 2016): one category a document, beside general topics for all.

    There are `general_topics` for each category. `rho` is the pull towards a category's own distribution
    for the words that are relevant to it. Each document is scored with the tables frozen.
    """

    supports_free_topics = False
    seeds: Tensor
    category_words: Tensor
    word_distributions: Tensor

    def __init__(
        self,
        general_topics: PositiveInt = 3,
        rho: Annotated[float, Field(gt=0, lt=1)] = 0.8,
        alpha: PositiveFloat = 100.0,
        beta: PositiveFloat = 0.01,
        sweeps: PositiveInt = 50,
    ) -> None:
        super().__init__()
        self.general_topics = general_topics
        self.rho = rho
        self.alpha = alpha
        self.beta = beta
        self.sweeps = sweeps

    def allocate(self, shape: Shape) -> None:
        for name in ("seeds", "category_words", "word_distributions"):
            self.register_buffer(name, torch.zeros(shape))

    def fit(self, problem: Problem) -> History:
        self.seeds.copy_(problem.seeds > 0)
        random, kernel = numpy_random(), load_kernel("models.gibbs.stm")
        chain = self.start(problem, random)
        log_priors = self._log_priors(problem.corpus.counts).double().cpu().numpy()
        sweeps = steps_with_progress("Sampling: sweep", self.sweeps)
        moved = [kernel.sweep(chain, log_priors, random) / len(log_priors) for _ in sweeps]
        T = chain.category_topics.shape[1]
        general, own = np.split(distributions(chain.word_counts + self.beta), [T], axis=1)
        background = general @ distributions((chain.category_topics + chain.alpha0).T)
        share = self.rho * chain.relevance / (1 - self.rho + self.rho * chain.relevance)
        keep(self.category_words, own)
        keep(self.word_distributions, share * own + (1 - share) * background)
        return {"share_of_documents_moved": moved}

    def start(self, problem: Problem, random: np.random.Generator) -> CategoryChain:
        (V, C), (words, offsets) = problem.shape, as_tokens(problem.corpus.counts)
        T, is_seed = self.general_topics * C, problem.seeds.cpu().numpy() > 0
        leanings = (problem.corpus.counts @ (problem.seeds > 0).float()).log1p().cpu().numpy() + 1e-9
        categories = (np.log(leanings) + random.gumbel(size=leanings.shape)).argmax(axis=1).astype(np.int32)
        chance = np.where(
            is_seed[words, np.repeat(categories, np.diff(offsets))], (1 + self.rho) / 2, self.rho
        )
        topics = np.where(random.random(len(words)) < chance, T, random.integers(T, size=len(words))).astype(
            np.int32
        )
        tables = np.zeros((V, T + C), np.float32), np.zeros(T + C), np.zeros((C, T))
        settings = float(self.rho), 50 / T, float(self.alpha), float(self.beta)
        chain = CategoryChain(
            words, offsets, topics, categories, *tables, relevance(problem).cpu().numpy(), *settings
        )
        count = load_kernel("models.gibbs.stm").count
        for category, (first, last) in zip(categories, pairwise(offsets), strict=True):
            count(chain, words[first:last], topics[first:last], category, 1)
        return chain

    def proportions(self, counts: SparseMatrix) -> Tensor:
        return self.logits(counts).softmax(1)

    def logits(self, counts: SparseMatrix, **inputs: Any) -> Tensor:
        return counts @ self.word_distributions.log() + self._log_priors(counts)

    def topic_words(self) -> Tensor:
        return normalize(self.word_distributions, 0)

    def word_scores(self) -> Tensor:
        return self.category_words

    def _log_priors(self, counts: SparseMatrix) -> Tensor:
        return ((counts @ self.seeds).log1p() + 0.01).log()


def relevance(problem: Problem) -> Tensor:
    """Words x categories: tau, how far a word's meetings with a category's seeds exceed an even share."""
    corpus, categories = problem.corpus, problem.shape.topics
    shares = normalize(normalize(corpus.presence.T @ corpus.seed_documents(problem.seeds), 0), 1)
    return torch.where(shares.any(1, keepdim=True), (shares - 1 / categories).clamp_min(0), categories**-2.0)
