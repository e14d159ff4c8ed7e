"""The steps of naive Bayes EM on tf-idf, which both shipped refinements take."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from seedtopic.components.refinements.anchors import Anchors
from seedtopic.components.refinements.evidence import SeedEvidence
from seedtopic.components.refinements.rare_topics import RareTopics, hold_to, tighter
from seedtopic.core.corpus import normalize, softmax
from seedtopic.core.kinds import Refined, Strengths, View
from seedtopic.core.problem import Problem

_RULED_OUT = -1e4


class Scores(NamedTuple):
    logits: Tensor
    votes: Tensor
    own: Tensor
    """What takes each document's own vote back."""


class Rounds:
    """One run. A round is `count`, `score`, whatever the refinement adds to the logits, and `settle`."""

    def __init__(
        self,
        problem: Problem,
        strengths: Strengths,
        views: Sequence[View],
        anchors: Anchors,
        rare: RareTopics,
    ) -> None:
        self.problem, self.seeds, self._views = problem, SeedEvidence(problem), views
        self._smoothing = strengths.smoothing
        self._pull = (strengths.anchor * anchors.pull(self.seeds)).masked_fill_(problem.ruled_out, _RULED_OUT)
        self._anchors = anchors
        self._first_beliefs = anchors.first_beliefs(self.seeds)
        self._word_mass = problem.corpus.tfidf.T.row_sums()[:, None]
        self._rare, self._limits = rare, rare.limits(self.seeds)
        self.restart()

    def run(self, all_rounds: Callable[["Rounds"], Refined]) -> Refined:
        """If a topic turns out to have grown at the cost of others, it gets a limit, and they run again."""
        refined = all_rounds(self)
        limits = tighter(self._limits, self._rare.intruders(self.seeds, self.beliefs, refined.context))
        if limits == self._limits:
            return refined
        self._limits = limits
        self.restart()
        return all_rounds(self)

    def restart(self) -> None:
        self.beliefs = self._first_beliefs
        self.recall = self.seeds.holds.amax(1).mean().expand(self.problem.shape.topics)

    def count(self) -> Tensor:
        """Words x topics: each topic's tf-idf under the current beliefs."""
        return self.problem.corpus.tfidf.T @ self.beliefs

    def score(self, counts: Tensor, scale: float, emphasis: float, own_vote: float, absence: float) -> Scores:
        # At a common size, one amount of smoothing suits all topics.
        sizes = counts.sum(0) + 1e-3
        resizing = sizes.mean() / sizes
        smoothed = (counts * resizing).add_(self._smoothing)
        votes = (smoothed / smoothed.sum(0)).log_()
        votes -= votes.mean(1, keepdim=True)
        # Words that tell topics apart get more say.
        say = torch.linalg.vector_norm(votes, dim=1, keepdim=True).add_(1e-3)
        say = (say * self._word_mass.sum() / (say * self._word_mass).sum()).pow_(emphasis).mul_(scale)
        votes *= say
        # A document's rare words vote for whatever it was last round. This is the vote less one occurrence.
        occurrence = self._word_mass / self.problem.corpus.document_frequency[:, None]
        without = (counts - occurrence).clamp_min_(0).mul_(resizing).add_(self._smoothing)
        own = (self.seeds.rest @ without.div_(smoothed).log_().mul_(say)).mul_(self.beliefs)

        logits = (self.problem.corpus.tfidf @ votes).add_(own, alpha=own_vote).add_(self._pull)
        logits.addcmul_(self.seeds.lacks, self.seeds.absence(self.recall), value=absence)
        for view in self._views:
            logits += view(self.beliefs)
        return Scores(logits, votes, own)

    def with_context(self, scores: Scores) -> Refined:
        return Refined(scores.logits, scores.votes, (self.seeds.rest @ scores.votes).add_(scores.own))

    def relative_sizes(self, logits: Tensor) -> Tensor:
        """Each seeded topic's size over their mean. One that is held to a limit counts as of mean size."""
        seeded = self.problem.seeded_topics
        sizes = self._beliefs_from(logits).sum(0)[:seeded] + 1
        if self._limits:
            unlimited = [topic for topic in range(seeded) if topic not in self._limits]
            sizes[list(self._limits)] = sizes[unlimited].mean()
        return seeded * normalize(sizes, 0)

    def settle(self, logits: Tensor) -> None:
        for topic, limit in self._limits.items():
            hold_to(limit, topic, logits, self.seeds)
        self.beliefs = self._beliefs_from(logits)
        if (examples := self.problem.examples) is not None:
            self.beliefs[examples.rows] = self._anchors.labelled_beliefs(examples, logits, self.beliefs)
        self.recall = self.seeds.recall(self.beliefs)

    def _beliefs_from(self, logits: Tensor) -> Tensor:
        weights = self.problem.weights
        return softmax(logits) if weights is None else softmax(logits).mul_(weights[:, None])


def skew(relative_sizes: Tensor) -> Tensor:
    """0 for topics of one size, and about 0.4 where they run from 1 down to a twentieth."""
    return (relative_sizes * relative_sizes.log()).mean()


def size_bonus(relative_sizes: Tensor, smoothing: float) -> Tensor:
    """It stops small topics from swallowing the edges of large ones. The mean document's is 0."""
    bonus = (relative_sizes + smoothing).log()
    return bonus - (bonus * relative_sizes).mean()


def ramp(value: float, low: float, high: float) -> float:
    """0 up to `low`, 1 from `high`, and a straight line between them."""
    return min(1.0, max(0.0, (value - low) / max(high - low, 1e-9)))
