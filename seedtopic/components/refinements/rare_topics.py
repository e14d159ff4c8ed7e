"""Keep a topic without real documents from adopting somebody else's."""

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor
from torch.nn.functional import one_hot

from seedtopic.components.refinements.evidence import SeedEvidence
from seedtopic.registry import register
from seedtopic.registry.arguments import Share

_CLEAR_LOSS = 2.0  # so that the documents that it just loses do not shape its words
Limits = dict[int, int]
"""The most documents for each topic that needs a limit."""


@register("settings", "RareTopics")
class RareTopics:
    """Limits on the size of a topic, in multiples of its holders: the documents with one of its seeds.

    With few holders, the limit is holders * (1 + (holders / `enough`) ^ `steepness`), so it is as good as
    gone at twice `enough`. A topic that is vouched for needs only `enough_if_vouched`. Enough is never over
    `of_median` times the median topic's holders. The user vouches for all topics by saying that they cover
    everything. The documents vouch for one with over `witnesses` holders that, by their other
    words, lie outside the other topics: more often than any document does, by the share `apart` of the way
    to always.

    Two kinds of topic are held to `growth` times their holders. One has `enough`, but their likeness is
    under `alike` standard errors, and under `of_median` times what the median topic would show with so many.
    The other has few by `of_median`, and adopted documents that other topics' seeds claim: over the share
    `claimed` of them, and over its recall relative to the median topic's. A topic with a labelled document
    is neither. `of_median = 0` lifts every limit.
    """

    def __init__(
        self,
        enough: PositiveFloat = 20.0,
        enough_if_vouched: PositiveFloat = 2.5,
        steepness: PositiveFloat = 16.0,
        of_median: NonNegativeFloat = 0.25,
        witnesses: NonNegativeFloat = 5.0,
        apart: Share = 0.4,
        growth: PositiveFloat = 2.0,
        alike: float = 3.0,
        claimed: PositiveFloat = 0.25,
    ) -> None:
        self.enough = enough
        self.enough_if_vouched = enough_if_vouched
        self.steepness = steepness
        self.of_median = of_median
        self.witnesses = witnesses
        self.apart = apart
        self.growth = growth
        self.alike = alike
        self.claimed = claimed

    def limits(self, seeds: SeedEvidence) -> Limits:
        """Those that follow from the holders alone."""
        # In a small corpus, no topic's holders are clearly alike.
        expected = (seeds.likeness / seeds.holders.clamp_min(1)).quantile(0.5) * seeds.holders
        scattered = seeds.likeness < (self.of_median * expected).clamp_max(self.alike)
        return tighter(self._held(seeds, scattered & (seeds.holders >= self.enough)), self._few(seeds))

    def intruders(self, seeds: SeedEvidence, beliefs: Tensor, context: Tensor) -> Limits:
        """Those of the topics that grew at the cost of others, to these beliefs and seedless logits."""
        recall = seeds.recall(beliefs)[: seeds.problem.seeded_topics]
        allowed = (recall / recall.quantile(0.5)).clamp_min(self.claimed)
        is_rare = seeds.holders < self.of_median * seeds.holders.quantile(0.5)
        has_grown = beliefs.sum(0)[: len(recall)] > self.growth * seeds.holders
        if not (suspects := is_rare & has_grown).any():
            return {}
        return self._held(seeds, suspects & (claimed_shares(seeds, context) > allowed))

    def vouched(self, seeds: SeedEvidence, context: Tensor) -> list[int]:
        """The limited topics that the documents vouch for, from seedless logits that include a background."""
        found = []
        for topic in self._few(seeds):
            outside = _without(topic, context).softmax(1)[:, seeds.problem.seeded_topics :].sum(1)
            usual, of_holders = outside.mean(), outside[seeds.holds[:, topic] > 0]
            is_apart = of_holders.mean() > usual + self.apart * (1 - usual)
            if is_apart and len(of_holders) > self.witnesses:
                found.append(topic)
        return found

    def _few(self, seeds: SeedEvidence) -> Limits:
        problem, holders = seeds.problem, seeds.holders.cpu().double().numpy()
        most_needed, limits = self.of_median * np.median(holders), {}
        for topic in np.flatnonzero((holders > 0) & (holders < most_needed)).tolist():
            enough = min(most_needed, self.enough_if_vouched if topic in problem.vouched else self.enough)
            limits[topic] = int(holders[topic] * (1 + (holders[topic] / enough) ** self.steepness))
        return {topic: limit for topic, limit in limits.items() if limit < len(problem.corpus)}

    def _held(self, seeds: SeedEvidence, doubted: Tensor) -> Limits:
        limits, examples = (self.growth * seeds.holders).long(), seeds.problem.examples
        doubted = doubted & (limits > 0) & (limits < len(seeds.problem.corpus)) & (self.of_median > 0)
        if examples is not None:
            doubted &= ~examples.flags[:, :-1].any(0)
        return {topic: int(limits[topic]) for topic in doubted.nonzero().flatten().tolist()}


def tighter(first: Limits, second: Limits) -> Limits:
    return second | {topic: min(limit, second.get(topic, limit)) for topic, limit in first.items()}


def claimed_shares(seeds: SeedEvidence, context: Tensor) -> Tensor:
    """Of the documents without its seeds that each seeded topic wins, the share that seems to be another's.

    Each has a host: the seeded topic that would get it next. A host with a seed in every tenth of its own
    documents claims ten for each seed of its own that is found there.
    """
    seeded, weights = seeds.problem.seeded_topics, seeds.problem.weights
    holds, exposure = seeds.holds[:, :seeded], seeds.exposure
    won = one_hot(context.argmax(1), context.shape[1])[:, :seeded]
    members = won * (1.0 if weights is None else weights[:, None])
    rates = ((members * holds).sum(0) + 1) / (exposure.T @ members + 3)
    hosts = context[:, :seeded].masked_fill(won > 0, -torch.inf).argmax(1, keepdim=True)
    adopted = members * (1 - holds)
    return ((holds / rates).gather(1, hosts).T @ adopted / (exposure.T @ adopted + 1))[0]


def _without(topic: int, logits: Tensor) -> Tensor:
    return logits.index_fill(1, logits.new_tensor([topic]).long(), -torch.inf)


def hold_to(limit: int, topic: int, logits: Tensor, seeds: SeedEvidence) -> None:
    """Lower the topic's logits, for all but its holders, until it wins at most `limit` documents."""
    rivals = _without(topic, logits).logsumexp(1)
    is_holder = seeds.holds[:, topic] > 0
    leads = (logits[:, topic] - rivals).masked_fill_(is_holder, torch.inf)
    excess = leads.topk(limit + 1).values[-1] + _CLEAR_LOSS
    logits[:, topic] -= excess.clamp_min(0) * ~is_holder
