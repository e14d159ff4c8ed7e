from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from seedtopic.components.tallies import WORD_SMOOTHING, proportions_of, topic_words
from seedtopic.core.corpus import Corpus, normalize
from seedtopic.core.kinds import Model, Ranking
from seedtopic.registry import register


@register("ranking", "LiftRanking")
class LiftRanking(Ranking):
    """log(beta / corpus share) * log(1 + df) ^ `spread`: words that are typical of the topic and widespread.

    For a model without beta, it is counted from the model's proportions for the documents.
    """

    def __init__(self, spread: NonNegativeFloat = 1.0) -> None:
        super().__init__()
        self.spread = spread

    def forward(self, model: Model, corpus: Corpus) -> Tensor:
        beta = model.topic_words()
        if beta is None:
            beta = topic_words(corpus.counts, proportions_of(model, corpus))
        lift = beta.clamp_min(1e-30) / corpus.word_shares[:, None]
        return lift.log() * corpus.document_frequency.log1p()[:, None] ** self.spread


@register("ranking", "DocumentLiftRanking")
class DocumentLiftRanking(Ranking):
    """log(a word's share among the topic's documents / among all) * log(1 + df) ^ `spread`.

    A word counts once in a document, so that one long document cannot fill a topic's list. It needs only the
    documents' proportions, and so treats every kind of model alike. Each topic is smoothed towards the
    corpus, by `smoothing` documents for each word.
    """

    def __init__(self, spread: NonNegativeFloat = 1.0, smoothing: PositiveFloat = WORD_SMOOTHING) -> None:
        super().__init__()
        self.spread = spread
        self.smoothing = smoothing

    def forward(self, model: Model, corpus: Corpus) -> Tensor:
        frequency = corpus.document_frequency[:, None]
        shares = normalize(frequency, 0)
        inside = topic_words(corpus.presence, proportions_of(model, corpus), self.smoothing)
        return (inside / shares).log() * frequency.log1p() ** self.spread
