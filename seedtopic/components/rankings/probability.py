from torch import Tensor

from seedtopic.core.corpus import Corpus
from seedtopic.core.kinds import Ranking
from seedtopic.registry import register


@register("ranking", "ProbabilityRanking")
class ProbabilityRanking(Ranking):
    """beta itself. Words that are common everywhere come out on top."""

    def forward(self, topic_words: Tensor, corpus: Corpus) -> Tensor:
        return topic_words.clone()
