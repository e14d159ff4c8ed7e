import torch
from pydantic import NonNegativeFloat
from torch import Tensor

from seedtopic.core.corpus import Corpus, normalize
from seedtopic.core.kinds import Model, Ranking
from seedtopic.registry import register

_BLOCK_ROWS = 8192


@register("ranking", "LiftRanking")
class LiftRanking(Ranking):
    """log(beta / corpus share) * log(1 + df) ^ `spread`: words that are typical of the topic and widespread.

    For a model without beta, it is counted from the model's proportions for the documents.
    """

    def __init__(self, spread: NonNegativeFloat = 1.0) -> None:
        super().__init__()
        self.spread = spread

    def forward(self, model: Model, corpus: Corpus) -> Tensor:
        topic_words = model.topic_words()
        if topic_words is None:
            topic_words = corpus.topic_words(proportions_of(model, corpus))
        lift = topic_words.clamp_min(1e-30) / corpus.word_shares[:, None]
        return lift.log() * corpus.document_frequency.log1p()[:, None] ** self.spread


@register("ranking", "DocumentLiftRanking")
class DocumentLiftRanking(Ranking):
    """log(a word's share among the topic's documents / among all) * log(1 + df) ^ `spread`.

    A word counts once in a document, so that one long document cannot fill a topic's list. It needs only the
    documents' proportions, and so treats every kind of model alike.
    """

    def __init__(self, spread: NonNegativeFloat = 1.0) -> None:
        super().__init__()
        self.spread = spread

    def forward(self, model: Model, corpus: Corpus) -> Tensor:
        frequency = corpus.document_frequency[:, None]
        shares = normalize(frequency, 0)
        inside = normalize(corpus.presence.T @ proportions_of(model, corpus) + 0.25 * len(shares) * shares, 0)
        return (inside / shares).log() * frequency.log1p() ** self.spread


def proportions_of(model: Model, corpus: Corpus) -> Tensor:
    blocks = torch.arange(len(corpus), device=corpus.device).split(_BLOCK_ROWS)
    return torch.cat([model.proportions(corpus.counts.take(rows)) for rows in blocks])
