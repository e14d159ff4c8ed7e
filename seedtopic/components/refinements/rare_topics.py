"""Keep a topic whose seeds hardly occur from adopting somebody else's documents."""

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from seedtopic.components.refinements.evidence import SeedEvidence
from seedtopic.registry import register

_CLEAR_LOSS = 2.0  # so that the documents that it just loses do not shape its words


@register("settings", "RareTopics")
class RareTopics:
    """A limit on the size of a topic that has few holders: documents with one of its seeds.

    The limit is holders * (1 + (holders / `enough`) ^ `steepness`), so it is as good as gone from twice
    `enough`. Where the user says that the topics cover everything, a theme that no other seeds mark must
    belong to one of them. Then `enough_alone` will do, unless other seeds mark the share `contested` of it.
    Either is at most `of_median` times the median topic's holders, so `of_median = 0` lifts the limit.
    """

    def __init__(
        self,
        enough: PositiveFloat = 20.0,
        enough_alone: PositiveFloat = 4.5,
        steepness: PositiveFloat = 16.0,
        contested: PositiveFloat = 0.1,
        of_median: NonNegativeFloat = 0.25,
    ) -> None:
        self.enough = enough
        self.enough_alone = enough_alone
        self.steepness = steepness
        self.contested = contested
        self.of_median = of_median


def size_limits(settings: RareTopics, seeds: SeedEvidence, context: Tensor) -> dict[int, int]:
    """For each topic that needs one, from the first round's logits without seeds."""
    seeded = seeds.problem.seeded_topics
    holders = seeds.holds.sum(0)[:seeded]
    most_needed = settings.of_median * holders.quantile(0.5)
    if not (is_rare := (holders < most_needed) & (holders > 0)).any():
        return {}
    marked = seeds.coverage(context.softmax(1))[0][:seeded].fill_diagonal_(0).amax(1)
    contested = (marked / settings.contested).clamp(0 if seeds.problem.covers_all else 1, 1)
    enough = settings.enough_alone + contested * (settings.enough - settings.enough_alone)
    limits = holders * (1 + (holders / enough.clamp_max(most_needed)) ** settings.steepness)
    return {k: int(limits[k]) for k in (is_rare & (limits < len(context))).nonzero().flatten().tolist()}


def hold_to(limit: int, topic: int, logits: Tensor, seeds: SeedEvidence) -> None:
    """Lower the topic's logits, for all but its holders, until it wins at most `limit` documents."""
    rivals = torch.cat([logits[:, :topic], logits[:, topic + 1 :]], 1).logsumexp(1)
    is_holder = seeds.holds[:, topic] > 0
    leads = (logits[:, topic] - rivals).masked_fill_(is_holder, torch.inf)
    excess = leads.topk(limit + 1).values[-1] + _CLEAR_LOSS
    logits[:, topic] -= excess.clamp_min(0) * ~is_holder
