from torch import Tensor

from seedtopic.core.corpus import Corpus
from seedtopic.core.kinds import Ranking
from seedtopic.registry import register


@register("ranking", "LiftRanking")
class LiftRanking(Ranking):
    """log(beta / corpus share) * log(1 + df): words that are both typical of the topic and widespread."""

    def forward(self, topic_words: Tensor, corpus: Corpus) -> Tensor:
        lift = topic_words.clamp_min(1e-30) / corpus.word_shares[:, None]
        return lift.log() * corpus.document_frequency.log1p()[:, None]
