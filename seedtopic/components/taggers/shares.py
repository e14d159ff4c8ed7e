import torch
from torch import Tensor

from seedtopic.core.kinds import Shares, Tagger
from seedtopic.registry import register
from seedtopic.registry.arguments import Share


@register("tagger", "ShareTagger")
class ShareTagger(Tagger):
    """A document deals with its main topic, and with any other that has over the share `least` of its words.

    Where it holds one of the topic's seeds, over `least_with_seed` is enough.
    """

    def __init__(self, least: Share = 0.2, least_with_seed: Share = 0.08) -> None:
        super().__init__()
        self.least = least
        self.least_with_seed = least_with_seed

    def forward(self, shares: Shares, seed_counts: Tensor) -> Tensor:
        is_large = shares.proportions > torch.where(seed_counts > 0, self.least_with_seed, self.least)
        return is_large.scatter_(1, shares.probabilities.argmax(1, keepdim=True), True)
