from collections.abc import Sequence

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor
from torch.nn.functional import pad

from seedtopic.components.tallies import seed_evidence
from seedtopic.core.corpus import Corpus, normalize
from seedtopic.core.kinds import Refined, Refinement, Strengths, View
from seedtopic.core.problem import Problem
from seedtopic.registry import register
from seedtopic.registry.arguments import Share

_RULED_OUT = -30.0


@register("refinement", "AnchoredEm")
class AnchoredEm(Refinement):
    """Naive Bayes EM on tf-idf, in which a document that holds seeds is pulled towards their topics.

    The pull is log(1 + the topic's share of the document's seeds / `anchor_floor`), times the seeds' relative
    weight in the document to the power `anchor_growth`. A shared seed starts in each topic in proportion to
    its place in the list to the power -`order_preference`. Votes are multiplied by `vote_scale`, and by their
    relative norm to the power `emphasis`. The share `own_vote` of what a document added to them is taken
    back, where it is thought to have added `own_count` of a mean occurrence. Topic sizes are counted at the
    sharpness `size_sharpness` and smoothed by `size_smoothing`. Their bonus grows with their skew to the
    power `skew_growth`, is full at `full_skew`, and counts `beside_free` where there are free topics.
    """

    def __init__(
        self,
        anchor_floor: PositiveFloat = 0.05,
        anchor_growth: PositiveFloat = 0.4,
        order_preference: NonNegativeFloat = 4.0,
        vote_scale: PositiveFloat = 1.1,
        emphasis: NonNegativeFloat = 0.5,
        own_vote: Share = 0.28,
        own_count: Share = 0.7,
        size_sharpness: PositiveFloat = 3.0,
        size_smoothing: PositiveFloat = 0.5,
        skew_growth: NonNegativeFloat = 1.5,
        full_skew: PositiveFloat = 0.22,
        beside_free: Share = 0.5,
    ) -> None:
        super().__init__()
        self.anchor_floor = anchor_floor
        self.anchor_growth = anchor_growth
        self.order_preference = order_preference
        self.vote_scale = vote_scale
        self.emphasis = emphasis
        self.own_vote = own_vote
        self.own_count = own_count
        self.size_sharpness = size_sharpness
        self.size_smoothing = size_smoothing
        self.skew_growth = skew_growth
        self.full_skew = full_skew
        self.beside_free = beside_free

    def forward(self, problem: Problem, strengths: Strengths, views: Sequence[View] = ()) -> Refined:
        corpus = problem.corpus
        evidence = seed_evidence(corpus, problem.seeds) * ~problem.ruled_out
        anchors = (strengths.anchor * self._anchors(evidence)).masked_fill_(problem.ruled_out, _RULED_OUT)
        squares = corpus.tfidf.with_values(corpus.tfidf.values.square())
        word_mass = corpus.tfidf.T.row_sums()[:, None]
        beliefs = self._first_beliefs(problem, evidence)
        for _ in range(strengths.rounds):
            votes, sensitivity = self._votes(corpus, beliefs, word_mass, strengths.smoothing)
            # A document's rare words vote for whatever it was last round. Take that back, to first order.
            logits = (corpus.tfidf @ votes).addcmul_(squares @ sensitivity, beliefs, value=-self.own_vote)
            logits = logits.mul_(self.vote_scale).add_(anchors)
            for view in views:
                logits += view(beliefs)
            logits += strengths.size_prior * self.size_bias(logits, problem.seeded_topics)
            beliefs = logits.softmax(1)
        return Refined(logits, self.vote_scale * votes)

    def size_bias(self, logits: Tensor, seeded_topics: int) -> Tensor:
        """A bonus for large topics, which stops small ones from swallowing their edges.

        It fades out as the sizes become even, where it would only starve a topic with weak seeds.
        """
        topics = logits.shape[1]
        relative_sizes = topics * normalize((self.size_sharpness * logits).softmax(1).sum(0) + 1, 0)
        skew = (relative_sizes * relative_sizes.log()).mean()
        strength = (skew / self.full_skew).clamp(0, 1) ** self.skew_growth
        strength *= 1 if topics == seeded_topics else self.beside_free
        return strength * ((relative_sizes + self.size_smoothing) / (1 + self.size_smoothing)).log()

    def _first_beliefs(self, problem: Problem, evidence: Tensor) -> Tensor:
        """A shared seed starts mostly in the topic that lists it earliest: people put their best word first.

        Otherwise two short lists that borrow from each other could not be told apart.
        """
        if problem.seed_ranks is not None:
            ranks = pad(problem.seed_ranks, (0, problem.shape.topics - problem.seeded_topics), value=1)
            claims = normalize(problem.seeds * ranks**-self.order_preference, 1)
            evidence = problem.corpus.tfidf @ normalize(problem.seeds * claims, 0) * ~problem.ruled_out
        return normalize(evidence, 1) + problem.free_start

    def _anchors(self, evidence: Tensor) -> Tensor:
        """A pull towards the topics whose seeds a document holds, and stronger where they weigh more."""
        total = evidence.sum(1, keepdim=True)
        relative_total = total * total.count_nonzero() / total.sum().clamp_min(1e-30)
        return (normalize(evidence, 1) / self.anchor_floor).log1p() * relative_total**self.anchor_growth

    def _votes(
        self, corpus: Corpus, beliefs: Tensor, word_mass: Tensor, smoothing: float
    ) -> tuple[Tensor, Tensor]:
        """Each word's vote for each topic, and how much one document's weight moves that vote."""
        counts = corpus.tfidf.T @ beliefs
        sizes = counts.sum(0).clamp_min(1e-6)
        # At a common size, one amount of smoothing suits all topics.
        scale = sizes.mean() / sizes
        smoothed = (counts * scale).add_(smoothing)
        votes = (smoothed / smoothed.sum(0)).log_()
        votes -= votes.mean(1, keepdim=True)
        # Words that tell topics apart get more say.
        emphasis = torch.linalg.vector_norm(votes, dim=1, keepdim=True).add_(1e-3)
        emphasis = (emphasis * word_mass.sum() / (emphasis * word_mass).sum()).pow_(self.emphasis)
        own_count = torch.minimum(counts, self.own_count * word_mass / corpus.document_frequency[:, None])
        sensitivity = counts.sub_(own_count).add_(smoothing / scale).reciprocal_()
        return votes.mul_(emphasis), sensitivity.mul_(emphasis)
