"""What the seeds alone say about each document."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad

from seedtopic.components.clustering import fixed_shuffle
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix

_MOST_RECALL = 0.9  # no list is taken to be complete
_GROUPS = 16


@dataclass(frozen=True, eq=False)
class SeedEvidence:
    """Its tables have a column for every topic. Those of free topics are 0."""

    problem: Problem

    @cached_property
    def tfidf(self) -> SparseMatrix:
        """The corpus with nothing but its seeds."""
        return self.problem.corpus.tfidf_apart(self.problem.seeds.any(1))[0]

    @cached_property
    def rest(self) -> SparseMatrix:
        """The corpus with its seeds hidden."""
        return self.problem.corpus.tfidf_apart(self.problem.seeds.any(1))[1]

    @cached_property
    def mean_rest(self) -> Tensor:
        """Words x 1"""
        return self.rest.mean_row()

    @cached_property
    def presence(self) -> SparseMatrix:
        return self.tfidf.with_values(torch.ones_like(self.tfidf.values))

    @cached_property
    def ranks(self) -> Tensor:
        """Words x topics: a seed's place in its list."""
        problem = self.problem
        if problem.seed_ranks is None:
            return torch.ones_like(problem.seeds)
        return pad(problem.seed_ranks, (0, problem.shape.topics - problem.seeded_topics), value=1)

    @cached_property
    def distinct(self) -> Tensor:
        """Documents x topics: how many of the topic's seeds the document holds."""
        return self._unless_ruled_out(self.presence @ (self.problem.seeds > 0).float())

    @cached_property
    def holds(self) -> Tensor:
        """Documents x topics: 1 for the topic's holders, which are the documents with one of its seeds."""
        return self.distinct.clamp_max(1)

    @cached_property
    def lacks(self) -> Tensor:
        return 1 - self.holds

    @cached_property
    def holders(self) -> Tensor:
        """How many each seeded topic has."""
        return self.holds[:, : self.problem.seeded_topics].sum(0)

    @cached_property
    def likeness(self) -> Tensor:
        """For each seeded topic, how alike its holders are by their other words, in standard errors.

        It sums the dot products of all pairs, less the corpus's mean. Random documents give about 0.
        """
        rest, holds, size = self.rest, self.holds[:, : self.problem.seeded_topics], len(self.holds)
        mean = self.mean_rest
        squares = rest.with_values(rest.values.square()).row_sums()[:, None] - 2 * (rest @ mean)
        squares += mean.square().sum()
        number = self.holders * (self.holders - 1)
        pairs = (rest.T @ holds - mean * self.holders).square().sum(0) - (holds * squares).sum(0)
        pairs += number * squares.mean() / size  # about the mean, any two documents are slightly opposed
        # Arbitrary groups of documents show how much such a sum varies by chance.
        groups = torch.eye(_GROUPS, device=holds.device)[fixed_shuffle(size, holds.device) % _GROUPS]
        sums = rest.T @ groups - mean * groups.sum(0)
        first, second = torch.triu_indices(_GROUPS, _GROUPS, 1, device=holds.device)
        spread = (sums.T @ sums)[first, second].var() * (_GROUPS / size) ** 2
        return pairs / (2 * spread * number).sqrt().clamp_min(1e-9)

    @cached_property
    def exposure(self) -> Tensor:
        """Documents x 1: a longer document has more chances to hold a seed. The mean is 1."""
        lengths = self.problem.corpus.presence.row_sums().sqrt()
        return (lengths / lengths.mean())[:, None]

    def weighed(self, weights: Tensor) -> Tensor:
        """Documents x topics: the seeds' tf-idf, under these words x topics weights."""
        return self._unless_ruled_out(self.tfidf @ weights)

    def recall(self, beliefs: Tensor) -> Tensor:
        """The share of each topic's documents that hold its seeds, drawn a little towards a third."""
        return ((beliefs * self.holds).sum(0) + 1) / (beliefs.sum(0) + 3)

    def won(self, context: Tensor) -> Tensor:
        """Documents x seeded topics: 1 for the best of all topics, if that is a seeded one."""
        return one_hot(context.argmax(1), context.shape[1])[:, : self.problem.seeded_topics]

    def agreement(self, context: Tensor) -> tuple[Tensor, Tensor]:
        """For each seeded topic: those of its sole holders that seedless logits also give to it, and all."""
        seeded = self.problem.seeded_topics
        holds = self.holds[:, :seeded] * (self.holds.sum(1, keepdim=True) == 1)
        return (holds * self.won(context[:, :seeded])).sum(0), holds.sum(0)

    def absence(self, recall: Tensor) -> Tensor:
        """For each topic, the log chance that one of its documents lacks its seeds."""
        chances = (1 - _MOST_RECALL * recall).log()
        chances[self.problem.seeded_topics :] = 0
        return chances

    def coverage(self, context: Tensor) -> tuple[Tensor, Tensor]:
        """How far seeds mark each topic's documents, from beliefs that did not see the seeds.

        Returns a topics x seeded topics table of the share of the row's documents that seem to belong to the
        column, and the topics' sizes. A share is 1 where the column's seeds are as dense as in its own
        documents, and 0 where they are only half as dense as in the corpus.
        """
        holds = self.holds[:, : self.problem.seeded_topics]
        sizes, overall = context.T @ self.exposure + 1, holds.mean(0).clamp_min(1e-9)
        rates = (context.T @ holds + 3 * overall) / (sizes + 3)
        stray = overall / 2
        return (rates - stray).clamp_min(0) / (rates.diagonal() - stray).clamp_min(stray), sizes[:, 0]

    def _unless_ruled_out(self, table: Tensor) -> Tensor:
        return table if self.problem.negative_seeds is None else table * ~self.problem.ruled_out
