import torch
from pydantic import NonNegativeFloat
from torch import Tensor
from torch.nn.functional import pad

from seedtopic.core.kinds import Shares, Tagger
from seedtopic.registry import register
from seedtopic.registry.arguments import Share


@register("tagger", "ShareTagger")
class ShareTagger(Tagger):
    """A document deals with its main topic, with any that fills much of it, and with any strong rival.

    Much is over the share `large`, or over both the share `least` and `many_words` known words. A topic's
    weight is its probability, blended with the part `blend` of its share, among the seeded topics and the
    best free one. A rival is strong if weight * (1 + seeds + `density` * seeds per word) exceeds `strong`.
    """

    def __init__(
        self,
        large: Share = 0.4,
        many_words: NonNegativeFloat = 40.0,
        least: Share = 0.06,
        blend: Share = 0.15,
        density: NonNegativeFloat = 80.0,
        strong: NonNegativeFloat = 0.3,
    ) -> None:
        super().__init__()
        self.large = large
        self.many_words = many_words
        self.least = least
        self.blend = blend
        self.density = density
        self.strong = strong

    def forward(self, shares: Shares, seed_counts: Tensor, lengths: Tensor) -> Tensor:
        seeded, lengths = seed_counts.shape[1], lengths[:, None].clamp_min(1)
        is_main = shares.probabilities.argmax(1, keepdim=True) == torch.arange(seeded, device=lengths.device)
        is_much = shares.proportions[:, :seeded] > (self.many_words / lengths).clamp(self.least, self.large)
        inside, free = shares.probabilities.lerp(shares.proportions, self.blend).tensor_split([seeded], 1)
        best_free = pad(free, (0, 1)).amax(1, keepdim=True)
        weights = inside / (inside.sum(1, keepdim=True) + best_free).clamp_min(1e-30)
        return is_main | is_much | (weights * (1 + seed_counts * (1 + self.density / lengths)) > self.strong)
