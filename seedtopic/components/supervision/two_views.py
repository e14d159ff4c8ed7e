"""Refined supervision with a second view of each document: a dense vector from outside the corpus."""

from abc import abstractmethod

import torch
from pydantic import NonNegativeFloat
from torch import Tensor
from torch.nn.functional import normalize, one_hot, pad

from seedtopic.components.sentences import DEFAULT_MODEL, sentence_vectors, texts_of
from seedtopic.components.supervision.refined import RefinedTargets
from seedtopic.components.supervision.ridge import TYPICAL_LEAD, logit_scale
from seedtopic.core.kinds import Supervision, Targets
from seedtopic.core.layers import temperature
from seedtopic.core.problem import Problem
from seedtopic.errors import SeedTopicError
from seedtopic.registry import register

# Chosen on samples of the benchmark suite, with all-MiniLM-L6-v2.
_SEED_PULL = 5.0
_CENTRE_PULL = 6.0
_DENSE_SHARE = 0.4
_RIDGE_PENALTY = 3.0


class TwoViewTargets(Supervision):
    """Each round of the refinement also pulls a document towards the topics whose seeds, and whose documents,
    have vectors like its own. A ridge regression on each view then gives the target."""

    @abstractmethod
    def vectors(self, problem: Problem) -> tuple[Tensor, Tensor]:
        """One for each document, and one for each seeded topic's seeds."""

    def make_targets(self, problem: Problem) -> Targets:
        documents, seeds = self.vectors(problem)
        documents, topics = normalize(documents - documents.mean(0)), problem.shape.topics
        nearness = pad(documents @ normalize(seeds).T, (0, topics - problem.seeded_topics))

        def pull(beliefs: Tensor) -> Tensor:
            return _SEED_PULL * nearness + _CENTRE_PULL * documents @ normalize(documents.T @ beliefs, dim=0)

        logits, weights = RefinedTargets().refine(problem, pull)
        labels = logits.argmax(1)
        balanced = documents * (len(labels) / topics / labels.bincount()[labels, None]).sqrt()
        gram = balanced.T @ documents + _RIDGE_PENALTY * torch.eye(documents.shape[1], device=labels.device)
        dense = documents @ torch.linalg.solve(gram, balanced.T @ (one_hot(labels, topics) - 1 / topics))
        scores = (problem.corpus.tfidf @ weights).lerp(dense, _DENSE_SHARE)
        return Targets(
            documents=(logit_scale(topics) * scores / temperature(scores, TYPICAL_LEAD)).softmax(1)
        )


@register("supervision", "SentenceTargets")
class SentenceTargets(TwoViewTargets):
    """Refined document targets that also read each text's vector from a pretrained sentence encoder.

    `model` is a name on Hugging Face, or a folder.
    """

    uses = frozenset({"seeds", "texts"})

    def __init__(self, weight: NonNegativeFloat = 100.0, model: str = DEFAULT_MODEL) -> None:
        super().__init__(weight)
        self.model = model

    def vectors(self, problem: Problem) -> tuple[Tensor, Tensor]:
        columns = problem.seeds.T[: problem.seeded_topics]
        seeds = [
            " ".join(problem.words[w].replace("*", "") for w in column.nonzero().flatten())
            for column in columns
        ]
        texts = [*texts_of(problem.corpus.counts), *seeds]
        vectors = sentence_vectors(self.model, texts, problem.corpus.device, download=True)
        return vectors[: len(problem.corpus)], vectors[len(problem.corpus) :]


@register("supervision", "WordVectorTargets")
class WordVectorTargets(TwoViewTargets):
    """Refined document targets that also read the tf-idf weighted sum of each document's `--word-vectors`."""

    uses = frozenset({"seeds", "word_vectors"})

    def __init__(self, weight: NonNegativeFloat = 100.0) -> None:
        super().__init__(weight)

    def vectors(self, problem: Problem) -> tuple[Tensor, Tensor]:
        if problem.word_vectors is None:
            raise SeedTopicError("This config needs word vectors. Give a file of them with --word-vectors.")
        words = normalize(problem.word_vectors)
        return normalize(problem.corpus.tfidf @ words), problem.seeds.T[: problem.seeded_topics] @ words
