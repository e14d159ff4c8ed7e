"""Keep a topic without real documents from adopting somebody else's."""

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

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
    gone at twice `enough`. A topic that is vouched for needs only `enough_if_vouched`, and half of that if
    their likeness is half of `alike`. Enough is never over `of_median` times the median topic's holders.
    The user vouches for all topics by saying that they cover everything. The documents vouch for one with
    over `witnesses` holders that, by their other words, lie outside the other topics: more often than any
    document does, by the share `apart` of the way to always.

    Three kinds of topic are held to `growth` times their holders, unless a document has their label:
    - One with `enough`, whose likeness is under `alike` standard errors, and under `of_median` times what
      the median topic would show with so many.
    - One with few by `of_median`, whose seeds are under `gathered` times as dense in what it wins as in
      the rest.
    - One with few, and under `plenty`, that adopted documents which other topics' seeds claim: over the share
      `claimed` of them, and over its recall relative to the median topic's.

    If all topics are vouched for, the last two also need a likeness under `alike`.
    `of_median = 0` lifts every limit.
    """

    def __init__(
        self,
        enough: PositiveFloat = 20.0,
        enough_if_vouched: PositiveFloat = 5.0,
        steepness: PositiveFloat = 16.0,
        of_median: NonNegativeFloat = 0.25,
        witnesses: NonNegativeFloat = 5.0,
        apart: Share = 0.4,
        growth: PositiveFloat = 2.0,
        alike: float = 3.0,
        claimed: PositiveFloat = 0.25,
        plenty: PositiveFloat = 60.0,
        gathered: NonNegativeFloat = 1.5,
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
        self.plenty = plenty
        self.gathered = gathered

    def limits(self, seeds: SeedEvidence) -> Limits:
        """Those that follow from the holders alone."""
        # In a small corpus, no topic's holders are clearly alike.
        expected = (seeds.likeness / seeds.holders.clamp_min(1)).quantile(0.5) * seeds.holders
        scattered = seeds.likeness < (self.of_median * expected).clamp_max(self.alike)
        return tighter(self._held(seeds, scattered & (seeds.holders >= self.enough)), self._few(seeds))

    def intruders(self, seeds: SeedEvidence, beliefs: Tensor, context: Tensor) -> Limits:
        """Those of the topics that grew at the cost of others, to these beliefs and seedless logits."""
        problem, holders = seeds.problem, seeds.holders
        is_rare = holders < self.of_median * holders.quantile(0.5)
        suspects = is_rare & (beliefs.sum(0)[: len(holders)] > self.growth * holders)
        if len(problem.vouched) == problem.seeded_topics:
            suspects &= seeds.likeness < self.alike
        if not suspects.any():
            return {}
        recall = seeds.recall(beliefs)[: len(holders)]
        is_claimed = claimed_shares(seeds, context) > (recall / recall.quantile(0.5)).clamp_min(self.claimed)
        is_claimed &= holders < self.plenty  # a close neighbour claims a real topic's documents too
        return self._held(seeds, suspects & (is_claimed | (seed_lifts(seeds, context) < self.gathered)))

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
            enough = self.enough
            if topic in problem.vouched:
                enough = self.enough_if_vouched / (2 if seeds.likeness[topic] > self.alike / 2 else 1)
            enough = min(enough, most_needed)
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


def seed_lifts(seeds: SeedEvidence, context: Tensor) -> Tensor:
    """How much denser each topic's seeds are in the documents that it wins without them than in the rest."""
    seeded = seeds.problem.seeded_topics
    won = seeds.won(context)
    inside, share = (won * seeds.holds[:, :seeded]).sum(0), (won * seeds.exposure).mean(0)
    return inside * (1 - share) / ((seeds.holders - inside) * share).clamp_min(1e-9)


def claimed_shares(seeds: SeedEvidence, context: Tensor) -> Tensor:
    """Of the documents without its seeds that each seeded topic wins, the share that seems to be another's.

    Each has a host: the seeded topic that would get it next. The share is the number that hold their host's
    seeds, over the number that would if all were the host's own documents.
    """
    seeded, weights = seeds.problem.seeded_topics, seeds.problem.weights
    holds, exposure = seeds.holds[:, :seeded], seeds.exposure
    won = seeds.won(context)
    members = won * (1.0 if weights is None else weights[:, None])
    rates = ((members * holds).sum(0) + 1) / (exposure.T @ members + 3)
    hosts = context[:, :seeded].masked_fill(won > 0, -torch.inf).argmax(1, keepdim=True)
    adopted = members * (1 - holds)
    found, expected = (table.gather(1, hosts).T @ adopted for table in (holds, exposure * rates))
    return (found / (expected + 1))[0]


def _without(topic: int, logits: Tensor) -> Tensor:
    return logits.index_fill(1, logits.new_tensor([topic]).long(), -torch.inf)


def hold_to(limit: int, topic: int, logits: Tensor, seeds: SeedEvidence) -> None:
    """Lower the topic's logits, for all but its holders, until it wins at most `limit` documents."""
    rivals = _without(topic, logits).logsumexp(1)
    is_holder = seeds.holds[:, topic] > 0
    leads = (logits[:, topic] - rivals).masked_fill_(is_holder, torch.inf)
    excess = leads.topk(limit + 1).values[-1] + _CLEAR_LOSS
    logits[:, topic] -= excess.clamp_min(0) * ~is_holder
