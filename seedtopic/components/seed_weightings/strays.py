import logging

import torch
from pydantic import NonNegativeFloat
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize, one_hot

from seedtopic.components.refinements.evidence import SeedEvidence
from seedtopic.core.kinds import SeedWeighting
from seedtopic.core.problem import Problem
from seedtopic.registry import register
from seedtopic.registry.arguments import Share

logger = logging.getLogger(__name__)
_FEW_HOLDERS = 5.0  # a seed with so few says half as much about its documents
_RARE_WORD = 1e-4  # of a mean tf-idf, below which a word's rarity adds no weight


@register("seed_weighting", "StraySeeds")
class StraySeeds(SeedWeighting):
    """Give a frequent seed the share `say` of its weight, if its documents read like another topic's.

    A late seed has little say as it is. So a list's n-th seed is frequent only if it is in over (n - 1) ^ 2
    times as many documents as those before it. It strays if its documents' cosine with another topic's is
    over `least`, and their cosine with those of its own topic's other seeds is under `ratio` times that.
    In a topic's documents, a seed weighs its place ^ -`order`.
    """

    def __init__(
        self, say: Share = 0.15, least: Share = 0.07, ratio: Share = 0.65, order: NonNegativeFloat = 2.0
    ) -> None:
        super().__init__()
        self.say = say
        self.least = least
        self.ratio = ratio
        self.order = order

    def forward(self, problem: Problem) -> Tensor:
        seeds, weights = SeedEvidence(problem), problem.seeds.clone()
        words, topics = frequent_seeds(seeds)
        if problem.seeded_topics < 2 or not len(words):
            return weights
        by_place = weights * seeds.ranks**-self.order
        of_topics = profiles(seeds, by_place)
        of_seeds = profiles(seeds, one_hot(words, len(weights)).T * by_place[words, topics])
        is_open = torch.ones_like(words, dtype=torch.bool)
        # The worst goes first, since it may be what makes a good seed of another topic look wrong.
        while True:
            own = cosine_similarity(of_seeds, of_topics[:, topics] - of_seeds, dim=0)
            others = normalize(of_seeds, dim=0).T @ normalize(of_topics, dim=0)
            best, rivals = others.masked_fill(weights[words] > 0, -1).max(1)
            gap, worst = ((self.ratio * best - own) * (is_open & (best > self.least))).max(0)
            if gap <= 0:
                return weights
            weights[words[worst], topics[worst]] *= self.say
            of_topics[:, topics[worst]] -= of_seeds[:, worst]
            is_open[worst] = False
            _report(problem, int(words[worst]), int(topics[worst]), int(rivals[worst]))


def frequent_seeds(seeds: SeedEvidence) -> tuple[Tensor, Tensor]:
    """The words and topics of the seeds that could take their topic over."""
    words = seeds.problem.seeds.any(1).nonzero().flatten()
    is_listed = seeds.problem.seeds[words] > 0
    order = seeds.ranks[words].masked_fill(~is_listed, torch.inf).argsort(dim=0, stable=True)
    spreads = (seeds.problem.corpus.document_frequency[words, None] * is_listed).gather(0, order)
    before = torch.arange(len(words), device=words.device)[:, None]
    places, topics = ((before > 0) & (spreads > before**2 * (spreads.cumsum(0) - spreads))).nonzero().T
    return words[order[places, topics]], topics


def profiles(seeds: SeedEvidence, weights: Tensor) -> Tensor:
    """For each column of seed weights, how the other words of their documents depart from the corpus's."""
    corpus = seeds.problem.corpus
    members = seeds.presence @ (weights / (corpus.document_frequency[:, None] + _FEW_HOLDERS))
    mean = seeds.mean_rest
    return (seeds.rest.T @ members - mean * members.sum(0)) / (mean + _RARE_WORD).sqrt()


def _report(problem: Problem, word: int, topic: int, rival: int) -> None:
    if problem.seeded_names:
        names = problem.seeded_names
        message = "Topic %r: the documents with %r read like those of %r, so that seed counts less"
        logger.info(message, names[topic], problem.words[word], names[rival])
