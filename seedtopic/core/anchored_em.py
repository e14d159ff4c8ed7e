"""Spread the seeds' evidence over the vocabulary: naive Bayes EM on tf-idf, anchored to the seeds."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import pad

from seedtopic.core.corpus import Corpus, normalize
from seedtopic.core.problem import Problem, seed_evidence

# These were chosen together on the benchmark suite; docs/model.md gives the formulas.
_LIKELIHOOD_SCALE = 1.1
_ANCHOR_FLOOR = 0.05
_OWN_VOTE_DISCOUNT = 0.28
_SKEW_FOR_FULL_PRIOR = 0.22


def anchored_em(
    problem: Problem,
    *,
    rounds: int,
    anchor: float = 0.6,
    smoothing: float = 0.17,
    size_prior: float = 3.0,
    second_view: Callable[[Tensor], Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    """Returns logits for documents x topics, and the words x topics weights behind them.

    `second_view` gives further logits from the current beliefs.
    """
    corpus = problem.corpus
    evidence = seed_evidence(corpus, problem.seeds) * ~problem.ruled_out
    anchors = (anchor * _anchors(evidence)).masked_fill_(problem.ruled_out, -30)
    squares = corpus.tfidf.with_values(corpus.tfidf.values.square())
    word_mass = corpus.tfidf.T.row_sums()[:, None]
    beliefs = _first_beliefs(problem, evidence)
    for _ in range(rounds):
        weights, sensitivity = _word_weights(corpus, beliefs, word_mass, smoothing)
        # A document's rare words vote for whatever it was last round. Take that back, to first order.
        logits = (corpus.tfidf @ weights).addcmul_(squares @ sensitivity, beliefs, value=-_OWN_VOTE_DISCOUNT)
        logits = logits.mul_(_LIKELIHOOD_SCALE).add_(anchors)
        if second_view:
            logits += second_view(beliefs)
        logits += size_prior * size_bias(logits, problem.seeded_topics)
        beliefs = logits.softmax(1)
    return logits, _LIKELIHOOD_SCALE * weights


def size_bias(logits: Tensor, seeded_topics: int) -> Tensor:
    """A bonus for large topics, which stops small ones from swallowing their edges.

    It fades out as the sizes become even, where it would only starve a topic with weak seeds.
    """
    topics = logits.shape[1]
    relative_sizes = topics * normalize((3 * logits).softmax(1).sum(0) + 1, 0)
    skew = (relative_sizes * relative_sizes.log()).mean()
    strength = (skew / _SKEW_FOR_FULL_PRIOR).clamp(0, 1) ** 1.5 * (1 if topics == seeded_topics else 0.5)
    return strength * ((relative_sizes + 0.5) / 1.5).log()


def _first_beliefs(problem: Problem, evidence: Tensor) -> Tensor:
    """A shared seed starts mostly in the topic that lists it earliest, as people put their best word first.

    Otherwise two short lists that borrow from each other could not be told apart.
    """
    if problem.seed_ranks is not None:
        claims = (
            problem.seeds
            * pad(problem.seed_ranks, (0, problem.shape.topics - problem.seeded_topics), value=1) ** -4
        )
        evidence = (
            problem.corpus.tfidf @ normalize(problem.seeds * normalize(claims, 1), 0) * ~problem.ruled_out
        )
    return normalize(evidence, 1) + problem.free_start


def _anchors(evidence: Tensor) -> Tensor:
    """A pull towards the topics whose seeds a document holds, and stronger where they weigh more."""
    total = evidence.sum(1, keepdim=True)
    relative_total = total * total.count_nonzero() / total.sum().clamp_min(1e-30)
    return (normalize(evidence, 1) / _ANCHOR_FLOOR).log1p() * relative_total**0.4


def _word_weights(
    corpus: Corpus, beliefs: Tensor, word_mass: Tensor, smoothing: float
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
    emphasis = (emphasis * word_mass.sum() / (emphasis * word_mass).sum()).sqrt_()
    own_count = torch.minimum(counts, 0.7 * word_mass / corpus.document_frequency[:, None])
    sensitivity = counts.sub_(own_count).add_(smoothing / scale).reciprocal_()
    return votes.mul_(emphasis), sensitivity.mul_(emphasis)
