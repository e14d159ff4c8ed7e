from torch import Tensor

from seedtopic.core.corpus import Corpus
from seedtopic.core.kinds import Model, Ranking
from seedtopic.registry import register


@register("ranking", "OwnRanking")
class OwnRanking(Ranking):
    """The model's own order. For most that is beta, where words that are common everywhere win."""

    def forward(self, model: Model, corpus: Corpus) -> Tensor:
        return model.word_scores().clone()
