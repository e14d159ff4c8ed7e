"""Refined supervision that also sees each document as a vector from outside the corpus."""

from pydantic import NonNegativeFloat
from torch.nn.functional import normalize

from seedtopic.components.sentences import DEFAULT_MODEL, sentence_vectors
from seedtopic.components.supervision.refined import RefinedTargets
from seedtopic.components.views.vectors import VectorView
from seedtopic.core.kinds import Supervision, Targets, Vectors, View
from seedtopic.core.problem import Problem
from seedtopic.errors import SeedTopicError
from seedtopic.registry import register


@register("supervision", "SentenceTargets")
class SentenceTargets(Supervision):
    """The document targets of `refined`, with a `view` of each text's vector from a pretrained encoder.

    `model` is a name on Hugging Face, or a folder.
    """

    uses = frozenset({"seeds", "texts"})

    def __init__(
        self,
        weight: NonNegativeFloat = 100.0,
        model: str = DEFAULT_MODEL,
        refined: RefinedTargets | None = None,
        view: View | None = None,
    ) -> None:
        super().__init__(weight)
        self.model = model
        self.refined = refined or RefinedTargets()
        self.view = view or VectorView()

    def make_targets(self, problem: Problem) -> Targets:
        corpus, columns = problem.corpus, problem.seeds.T[: problem.seeded_topics]
        seeds = [" ".join(problem.words[w].replace("*", "") for w in c.nonzero().flatten()) for c in columns]
        vectors = sentence_vectors(self.model, [*(corpus.texts or ()), *seeds], corpus.device, download=True)
        self.view.prepare(problem, Vectors(vectors[: len(corpus)], vectors[len(corpus) :]))
        return Targets(documents=self.refined.logits(problem, [self.view]).softmax(1))


@register("supervision", "WordVectorTargets")
class WordVectorTargets(Supervision):
    """The document targets of `refined`, with a `view` of the tf-idf weighted sum of `--word-vectors`."""

    uses = frozenset({"seeds", "word_vectors"})

    def __init__(
        self,
        weight: NonNegativeFloat = 100.0,
        refined: RefinedTargets | None = None,
        view: View | None = None,
    ) -> None:
        super().__init__(weight)
        self.refined = refined or RefinedTargets()
        self.view = view or VectorView()

    def make_targets(self, problem: Problem) -> Targets:
        if problem.word_vectors is None:
            raise SeedTopicError("This config needs word vectors. Give a file of them with --word-vectors.")
        words, seeds = normalize(problem.word_vectors), problem.seeds.T[: problem.seeded_topics]
        self.view.prepare(problem, Vectors(normalize(problem.corpus.tfidf @ words), seeds @ words))
        return Targets(documents=self.refined.logits(problem, [self.view]).softmax(1))
