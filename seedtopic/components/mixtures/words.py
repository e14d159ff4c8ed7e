from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import Mixture, Model
from seedtopic.core.sparse import SparseMatrix
from seedtopic.errors import SeedTopicError
from seedtopic.registry import register
from seedtopic.registry.arguments import Share

_LEAST_LEAD = 1e-4  # it must survive rounding to six digits


@register("mixture", "WordMixture")
class WordMixture(Mixture):
    """Give each word a topic in the light of its text, and count: q(word) = theta * beta(word) / Z.

    A seed is 1 + `seed_weight` times as likely in its topic as the model's beta says. Words and shares are
    worked out in turn, `rounds` times. The shares start as the model's probabilities, with the part `doubt`
    spread over all topics, and those probabilities count as `prior_words` further words.
    """

    def __init__(
        self,
        rounds: PositiveInt = 6,
        seed_weight: NonNegativeFloat = 30.0,
        doubt: Share = 0.3,
        prior_words: PositiveFloat = 1.0,
    ) -> None:
        super().__init__()
        self.rounds = rounds
        self.seed_weight = seed_weight
        self.doubt = doubt
        self.prior_words = prior_words

    def word_table(self, model: Model, seeds: Tensor) -> Tensor:
        if (beta := model.topic_words()) is None:
            raise SeedTopicError(
                f"Sharing.mixture: {type(model).__name__} has no distributions over words. Set it to None."
            )
        return normalize(beta * (1 + self.seed_weight * seeds), 1)

    def forward(self, counts: SparseMatrix, probabilities: Tensor, allowed: Tensor, table: Tensor) -> Tensor:
        # Theta is counted in words, since its scale cancels in q.
        theta = ((1 - self.doubt) * probabilities + self.doubt / probabilities.shape[1]) * allowed
        prior = self.prior_words * probabilities
        for _ in range(self.rounds):
            normalizers = counts.sampled_product(theta, table).clamp_min_(1e-20)
            theta = (counts.with_values(counts.values / normalizers) @ table).mul_(theta).add_(prior)
        return led_by(normalize(theta, 1), probabilities.argmax(1))


def led_by(shares: Tensor, main: Tensor) -> Tensor:
    """Where the main topic's share is not the largest, raise it just enough, at the cost of all others."""
    main = main[:, None]
    best_other = shares.scatter(1, main, 0).amax(1, keepdim=True)
    gap = (best_other + _LEAST_LEAD - shares.gather(1, main)).clamp_min(0)
    return shares.scatter_add(1, main, gap) / (1 + gap)
