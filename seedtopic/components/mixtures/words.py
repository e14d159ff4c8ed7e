import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from seedtopic.components.leading import led_by
from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import Mixture, Model
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register
from seedtopic.registry.arguments import Share


@register("mixture", "WordMixture")
class WordMixture(Mixture):
    """Give each word a topic in the light of its text, and count: q = theta * phi / Z, as in SeededNTM.

    Phi is the model's topics for a word alone, in which a seed's own topic counts 1 + `seed_weight` times.
    Words and shares are worked out in turn, `rounds` times. The shares start as the model's probabilities,
    with the part `doubt` spread over all topics, and those probabilities count as `prior_words` more words.
    A text has few topics, so a count of n words shrinks by n / (n + `sparsity`).
    """

    def __init__(
        self,
        rounds: PositiveInt = 5,
        seed_weight: NonNegativeFloat = 20.0,
        doubt: Share = 0.3,
        prior_words: PositiveFloat = 0.3,
        sparsity: NonNegativeFloat = 0.5,
    ) -> None:
        super().__init__()
        self.rounds = rounds
        self.seed_weight = seed_weight
        self.doubt = doubt
        self.prior_words = prior_words
        self.sparsity = sparsity

    def word_table(self, model: Model, seeds: Tensor) -> Tensor | None:
        even = torch.full_like(seeds, 1 / seeds.shape[1])
        phi = model.word_topics(even, torch.arange(len(seeds), device=seeds.device))
        return None if phi is None else normalize(phi * (1 + self.seed_weight * seeds), 1)

    def forward(self, counts: SparseMatrix, probabilities: Tensor, allowed: Tensor, table: Tensor) -> Tensor:
        # Theta is counted in words, since its scale cancels in q.
        theta = ((1 - self.doubt) * probabilities + self.doubt / probabilities.shape[1]) * allowed
        prior = self.prior_words * probabilities
        for _ in range(self.rounds):
            normalizers = counts.sampled_product(theta, table).clamp_min_(1e-20)
            words = (counts.with_values(counts.values / normalizers) @ table).mul_(theta)
            theta = words.mul_(words / (words + (self.sparsity + 1e-20))).add_(prior)
        return led_by(normalize(theta, 1), probabilities.argmax(1))
