import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from seedtopic.components.skip_gram import Categories, SkipGram
from seedtopic.core.kinds import Model
from seedtopic.core.kinds.base import History
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.progress import steps_with_progress
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register

_FEWEST_TOKENS_SEEN = 200_000
_MOST_REPEATS = 50


@register("model", "Cate")
class Cate(Model):
    """CatE (Meng et al. 2020): word vectors that are trained to keep the categories apart.

    After each epoch, a category gains one more representative word. The method itself sorts no documents,
    so the proportions are a stand-in: the softmax over categories of the cosine with a document's
    idf-weighted mean vector, over `temperature`. There is no distribution over words.
    """

    supports_free_topics = False
    vectors: Tensor
    topics: Tensor
    idf: Tensor

    def __init__(
        self,
        size: PositiveInt = 100,
        window: PositiveInt = 5,
        negatives: PositiveInt = 5,
        plain_epochs: PositiveInt = 2,
        epochs: PositiveInt = 10,
        temperature: PositiveFloat = 0.1,
    ) -> None:
        super().__init__()
        self.size = size
        self.window = window
        self.negatives = negatives
        self.plain_epochs = plain_epochs
        self.epochs = epochs
        self.temperature = temperature

    def allocate(self, shape: Shape) -> None:
        self.register_buffer("vectors", torch.zeros(shape.words, self.size))
        self.register_buffer("topics", torch.zeros(shape.topics, self.size))
        self.register_buffer("idf", torch.ones(shape.words))

    def fit(self, problem: Problem) -> History:
        learner, is_seed = (
            SkipGram(problem, self.size, self.window, self.negatives),
            problem.seeds.cpu().numpy() > 0,
        )
        vectors, topics = learner.tables.vectors, np.zeros((is_seed.shape[1], self.size), np.float32)
        categories = Categories(
            np.ones(len(vectors), np.float32),
            np.zeros((len(problem.corpus), self.size), np.float32),
            learner.shuffled_draws(np.diff(learner.offsets)),
            topics,
            *np.zeros((2, 0), np.intp),
        )
        # One pass over a small corpus hardly moves the vectors, so there an epoch is several.
        repeats = min(_MOST_REPEATS, math.ceil(_FEWEST_TOKENS_SEEN / max(len(learner.words), 1)))
        epochs, errors = self.plain_epochs + self.epochs, []
        for epoch in steps_with_progress("Training: epoch", epochs):
            if epoch == self.plain_epochs:
                topics[:] = is_seed.T @ vectors / is_seed.sum(axis=0)[:, None]
            if epoch >= self.plain_epochs:
                members, owners = representatives(
                    vectors, topics, is_seed, epoch - self.plain_epochs
                ).nonzero()
                categories = categories._replace(members=members.copy(), owners=owners.copy())
            errors += [
                learner.run_pass(epoch * repeats + r, epochs * repeats, categories) for r in range(repeats)
            ]
        self.vectors.copy_(torch.from_numpy(vectors))
        self.topics.copy_(torch.from_numpy(topics))
        self.idf.copy_(problem.corpus.idf)
        return {"prediction_error": errors}

    def proportions(self, counts: SparseMatrix) -> Tensor:
        return self.logits(counts).softmax(1)

    def logits(self, counts: SparseMatrix, **inputs: Any) -> Tensor:
        documents = counts.with_values(counts.values * counts.by_column(self.idf)) @ self.vectors
        return _cosines(documents, self.topics) / self.temperature

    def topic_words(self) -> None:
        return None

    def word_scores(self) -> Tensor:
        return _cosines(self.vectors, self.topics)


def representatives(
    vectors: NDArray[np.float32], topics: NDArray[np.float32], is_seed: NDArray[np.bool_], extra: int
) -> NDArray[np.bool_]:
    """Words x topics: the seeds, and the `extra` other words that are nearest to each topic."""
    cosines = _cosines(torch.from_numpy(vectors), torch.from_numpy(topics)).numpy()
    cosines[is_seed.any(axis=1)] = -np.inf
    nearest = np.zeros_like(is_seed)
    np.put_along_axis(nearest, np.argsort(-cosines, axis=0, kind="stable")[:extra], True, axis=0)
    return is_seed | (nearest & np.isfinite(cosines))


def _cosines(rows: Tensor, others: Tensor) -> Tensor:
    """In float64, since float32 products round differently by batch size."""
    first, second = (torch.nn.functional.normalize(side.double()) for side in (rows, others))
    return (first @ second.T).float()
