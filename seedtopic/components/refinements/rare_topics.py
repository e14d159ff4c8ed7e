"""Keep a topic whose seeds hardly occur from adopting somebody else's documents."""

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from seedtopic.components.refinements.evidence import SeedEvidence
from seedtopic.registry import register
from seedtopic.registry.arguments import Share

_CLEAR_LOSS = 2.0  # so that the documents that it just loses do not shape its words


@register("settings", "RareTopics")
class RareTopics:
    """A limit on the size of a topic that has few holders: documents with one of its seeds.

    The limit is holders * (1 + (holders / `enough`) ^ `steepness`), so it is as good as gone at twice
    `enough`. A topic that is vouched for needs only `enough_if_vouched`. The user vouches for all by saying
    that they cover everything. The documents vouch for one whose holders, by their other words, lie outside
    the other topics: more often than any document does, by the share `apart` of the way to always. Enough is
    never over `of_median` times the median topic's holders, so `of_median = 0` lifts the limit.
    """

    def __init__(
        self,
        enough: PositiveFloat = 20.0,
        enough_if_vouched: PositiveFloat = 5.0,
        steepness: PositiveFloat = 16.0,
        apart: Share = 0.4,
        of_median: NonNegativeFloat = 0.25,
    ) -> None:
        self.enough = enough
        self.enough_if_vouched = enough_if_vouched
        self.steepness = steepness
        self.apart = apart
        self.of_median = of_median

    def limits(self, seeds: SeedEvidence) -> dict[int, int]:
        """For each topic that needs one."""
        problem = seeds.problem
        holders = seeds.holds.sum(0)[: problem.seeded_topics].cpu().double().numpy()
        most_needed, limits = self.of_median * np.median(holders), {}
        for topic in np.flatnonzero((holders > 0) & (holders < most_needed)).tolist():
            enough = min(most_needed, self.enough_if_vouched if topic in problem.vouched else self.enough)
            limits[topic] = int(holders[topic] * (1 + (holders[topic] / enough) ** self.steepness))
        return {topic: limit for topic, limit in limits.items() if limit < len(problem.corpus)}

    def vouched(self, seeds: SeedEvidence, context: Tensor) -> list[int]:
        """The limited topics that the documents vouch for, from seedless logits that include a background."""
        found = []
        for topic in self.limits(seeds):
            others = context.index_fill(1, context.new_tensor([topic]).long(), -torch.inf)
            outside = others.softmax(1)[:, seeds.problem.seeded_topics :].sum(1)
            usual, of_holders = outside.mean(), outside[seeds.holds[:, topic] > 0]
            if len(of_holders) > self.enough_if_vouched and of_holders.mean() > usual + self.apart * (
                1 - usual
            ):
                found.append(topic)
        return found


def hold_to(limit: int, topic: int, logits: Tensor, seeds: SeedEvidence) -> None:
    """Lower the topic's logits, for all but its holders, until it wins at most `limit` documents."""
    rivals = torch.cat([logits[:, :topic], logits[:, topic + 1 :]], 1).logsumexp(1)
    is_holder = seeds.holds[:, topic] > 0
    leads = (logits[:, topic] - rivals).masked_fill_(is_holder, torch.inf)
    excess = leads.topk(limit + 1).values[-1] + _CLEAR_LOSS
    logits[:, topic] -= excess.clamp_min(0) * ~is_holder
