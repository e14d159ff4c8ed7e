"""Sums over the corpus that several components need."""

import torch
from torch import Tensor

from seedtopic.core.corpus import Corpus, normalize
from seedtopic.core.kinds import Model
from seedtopic.core.sparse import SparseMatrix

WORD_SMOOTHING = 0.25
_BLOCK_ROWS = 8192


def topic_words(counts: SparseMatrix, proportions: Tensor, smoothing: float = WORD_SMOOTHING) -> Tensor:
    """Words x topics: the word distributions that follow from each document's topic proportions.

    Each topic is smoothed towards the corpus, by `smoothing` tokens for each word on average.
    """
    shares = normalize(counts.T.row_sums(), 0)[:, None]
    return normalize(counts.T @ proportions + smoothing * len(shares) * shares, 0)


def proportions_of(model: Model, corpus: Corpus) -> Tensor:
    """Documents x topics: a fitted model's answer."""
    return torch.cat(
        [
            model.proportions(corpus.counts.take(rows), **model.used_among(texts=corpus.texts_at(rows)))
            for rows in torch.arange(len(corpus), device=corpus.device).split(_BLOCK_ROWS)
        ]
    )
