from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt
from torch import Tensor
from torch.nn.functional import normalize

from seedtopic.core.kinds import Network, Regularizer, Step
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register


@register("regularizer", "KeywordPenalties")
class KeywordPenalties(Regularizer):
    """keyETM's two penalties (Harandizadeh et al. 2022): encode a keyword as its topic, and emit it.

    The second has the weight `topic_scale * weight`. Where the decoder has word vectors, a topic's
    keywords are its seeds and up to `most_added` words with a cosine of `similarity` or more to their
    mean.
    """

    uses = frozenset({"seeds"})

    def __init__(
        self,
        weight: NonNegativeFloat = 35.0,
        topic_scale: NonNegativeFloat = 15 / 35,
        similarity: Annotated[float, Field(ge=-1, le=1)] = 0.5,
        most_added: NonNegativeInt = 100,
    ) -> None:
        super().__init__(weight)
        self.topic_scale = topic_scale
        self.similarity = similarity
        self.most_added = most_added

    def prepare(self, problem: Problem) -> None:
        self.seeds, self.vocabulary = problem.seeds > 0, problem.words

    def attach(self, model: Network) -> None:
        is_keyword = self.seeds.clone()
        if (vectors := getattr(model.decoder, "vectors", None)) is not None:
            cosines = normalize(vectors) @ normalize(self.seeds.T.float() @ vectors).T
            cosines[self.seeds.any(1)] = -2
            best = cosines.topk(min(self.most_added, len(cosines)), 0)
            is_keyword |= torch.zeros_like(is_keyword).scatter_(
                0, best.indices, best.values >= self.similarity
            )
        self.words = is_keyword.any(1).nonzero().squeeze(1)
        self.wanted = is_keyword[self.words].float()
        rows = torch.arange(len(self.words), device=self.words.device)
        shape = len(rows), len(is_keyword)
        self.alone = SparseMatrix.from_entries(rows, self.words, torch.ones_like(rows).float(), shape)
        self.texts = [self.vocabulary[word] for word in self.words] if self.vocabulary else None

    def forward(self, step: Step) -> dict[str, Tensor]:
        errors = (self.wanted - step.model.encode(self.alone, self.texts).mean.softmax(1)).square().sum(1)
        holders = step.counts.pattern.column_sizes.index_select(0, self.words)
        shortfalls = self.wanted * (1 - step.model.decoder().index_select(0, self.words).exp()).square()
        return {
            "keyword_encoding": (holders * errors).sum() / len(step.rows),
            "keyword_emission": self.topic_scale * shortfalls.sum(0).mean(),
        }
