"""Where the rounds start, and what holds them to the seeds."""

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from seedtopic.components.refinements.evidence import SeedEvidence
from seedtopic.core.corpus import normalize
from seedtopic.core.problem import Examples
from seedtopic.registry import register


@register("settings", "Anchors")
class Anchors:
    """How much say each seed has. People put their best word first, and a common word is more often wrong.

    In the first beliefs a seed weighs place ^ -`order` * (its documents + `few`) ^ -`rarity`, and a shared
    seed goes to each topic in proportion to place ^ -`shared_order`. A document counts more there by (its
    number of seeds * their tf-idf) ^ `agreement`. In each round's pull a seed weighs place ^ -`pull_order`.
    The pull is log(1 + the topic's share of the document's seeds / `floor`), times their relative tf-idf to
    the power `growth`. A labelled document is held to its topics, and counts as `label_weight` documents.
    """

    def __init__(
        self,
        order: NonNegativeFloat = 1.5,
        rarity: NonNegativeFloat = 1.0,
        few: NonNegativeFloat = 5.0,
        shared_order: NonNegativeFloat = 4.0,
        agreement: NonNegativeFloat = 0.7,
        pull_order: NonNegativeFloat = 0.7,
        floor: PositiveFloat = 0.05,
        growth: PositiveFloat = 0.8,
        label_weight: PositiveFloat = 4.0,
    ) -> None:
        self.order = order
        self.rarity = rarity
        self.few = few
        self.shared_order = shared_order
        self.agreement = agreement
        self.pull_order = pull_order
        self.floor = floor
        self.growth = growth
        self.label_weight = label_weight

    def first_beliefs(self, seeds: SeedEvidence) -> Tensor:
        """Documents x topics. A document without seeds has none, unless a free topic starts from it."""
        problem = seeds.problem
        claims = problem.seeds * normalize(problem.seeds * seeds.ranks**-self.shared_order, 1)
        spread = problem.corpus.document_frequency[:, None] + self.few
        say = _relative(claims * seeds.ranks**-self.order * spread**-self.rarity)
        beliefs = normalize(seeds.weighed(say), 1) * (seeds.presence @ say).clamp_max(1)
        beliefs *= (seeds.distinct * seeds.weighed((problem.seeds > 0).float())) ** self.agreement
        return _relative(beliefs) + problem.free_start

    def pull(self, seeds: SeedEvidence) -> Tensor:
        """Documents x topics, towards the topics whose seeds a document holds. A shared seed has less say."""
        weights = seeds.problem.seeds
        evidence = seeds.weighed(
            normalize(weights * normalize(weights, 1) * seeds.ranks**-self.pull_order, 0)
        )
        total = evidence.sum(1, keepdim=True)
        relative_total = total * total.count_nonzero() / total.sum().clamp_min(1e-30)
        return (normalize(evidence, 1) / self.floor).log1p() * relative_total**self.growth

    def labelled_beliefs(self, examples: Examples, logits: Tensor, beliefs: Tensor) -> Tensor:
        """Examples x topics. A document's passages share its weight, and otherwise keep their `beliefs`."""
        seeded = examples.flags.shape[1] - 1
        columns = torch.arange(logits.shape[1], device=logits.device).clamp_max(seeded)
        held = logits[examples.rows].masked_fill(~examples.flags[:, columns], -torch.inf).softmax(1)
        weights = self.label_weight / examples.pieces[:, None]
        return weights * held.nan_to_num() + (1 - weights).clamp_min(0) * beliefs[examples.rows]


def _relative(table: Tensor) -> Tensor:
    return table / table.amax(0).clamp_min(1e-30)
