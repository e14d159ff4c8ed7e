import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from seedtopic.components.corrections.wording import WordingLayer
from seedtopic.components.layers import TfidfLayer
from seedtopic.components.tallies import proportions_of, topic_words
from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import Correction, Embedder
from seedtopic.core.problem import Examples, Problem, Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register
from seedtopic.registry.arguments import Share

_USUAL_TEXTS = 2000
_POWER_STEPS = 10
_STEPS_PER_ROOT = 8  # the error then falls to about e ^ -8 of the first


@register("correction", "KernelCorrection")
class KernelCorrection(Correction):
    """Add to the model's answer what a logistic regression learns from the labelled documents.

    logits = log(probability + `floor` / topics) + sum over the labels of similarity * coefficient.
    The similarity of two documents has four parts: `wording` times the cosine of their words and pairs of
    words, `spelling` times the product of their tf-idf with words matched by their letters, `vectors` times
    the cosine of an `embedder`'s vectors, and `bias`. Larger factors trust the labels more. In a fit on
    passages, the share `centred` of the corpus's mean is taken from the first two. A label weighs
    (its topic's labels) ^ -`balance`, and a passage (its document's passages) ^ -`shared`. Passages follow
    their document's label by `lead`, plus the share by which its topics are behind the best other one.
    """

    training_only = ("embedder",)
    adopted = (*Correction.adopted, "settled", "wording_width")
    offsets: Tensor
    centre: Tensor
    vector_weights: Tensor

    def __init__(
        self,
        wording: NonNegativeFloat = 40.0,
        spelling: NonNegativeFloat = 25.0,
        vectors: NonNegativeFloat = 25.0,
        bias: NonNegativeFloat = 0.5,
        floor: PositiveFloat = 0.03,
        balance: Share = 1.0,
        shared: Share = 1.0,
        centred: Share = 0.7,
        lead: Share = 0.25,
        embedder: Embedder | None = None,
    ) -> None:
        super().__init__()
        self.wording = wording
        self.spelling = spelling
        self.vectors = vectors
        self.bias = bias
        self.floor = floor
        self.balance = balance
        self.shared = shared
        self.centred = centred
        self.lead = lead
        self.settle = embedder.fit if embedder else None
        self.settled: Embedder | None = None
        self.wording_width = 0

    def allocate_weights(self, shape: Shape) -> None:
        self.uses |= {"texts"}
        self.by_spelling, self.by_wording = TfidfLayer(shape), WordingLayer(self.wording_width, shape.topics)
        self.register_buffer("offsets", torch.zeros(shape.topics))
        if self.settled:
            self.settled.allocate(shape)
            self.register_buffer("centre", torch.zeros(self.settled.width))
            self.register_buffer("vector_weights", torch.zeros(self.settled.width, shape.topics))

    def learn(self, problem: Problem, examples: Examples) -> None:
        corpus = problem.corpus
        if len(examples.rows):  # a labelled document may hold no known word
            self._learn_weights(problem, examples)
        self.word_distributions.copy_(topic_words(corpus.counts, proportions_of(self, corpus)))

    def corrected(self, counts: SparseMatrix, logits: Tensor, **inputs: Any) -> Tensor:
        logits = (
            self._floored(logits) + self.by_spelling(counts) + self.by_wording(inputs["texts"]) + self.offsets
        )
        if self.settled is None:
            return logits
        vectors = self.settled(counts, **self.settled.used_among(**inputs)) - self.centre
        # In float32, a product rounds differently by the size of its batch.
        return logits + (functional.normalize(vectors).double() @ self.vector_weights.double()).float()

    def _learn_weights(self, problem: Problem, examples: Examples) -> None:
        corpus, rows = problem.corpus, examples.rows
        texts, vectors = corpus.texts_at(rows) or [], self._vectors(problem, rows)
        self.by_wording.count_corpus(corpus.texts or [])
        buckets, wordings = self.by_wording.features(texts).compact()
        words, tfidf = corpus.tfidf.take(rows).compact()
        all_spellings = spellings_of(problem.words, corpus.device)
        runs, spellings = all_spellings.take(words).compact()

        usual_wording, usual_spelling = (tfidf.values.new_zeros(len(used), 1) for used in (buckets, runs))
        if problem.owners is not None:
            # Between them, a long document's passages resemble any text, so its label would move them all.
            some_wordings = self.by_wording.features(_some(corpus.texts or []))
            usual_wording = self.centred * some_wordings.mean_row()[buckets]
            usual_spelling = self.centred * (all_spellings.T @ corpus.tfidf.mean_row())[runs]

        def weights_for(table: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            total = table.sum(0)
            by_bucket = self.wording * (wordings.T @ table - usual_wording * total)
            by_run = self.spelling * (spellings.T @ (tfidf.T @ table) - usual_spelling * total)
            usual = usual_wording.T @ by_bucket + usual_spelling.T @ by_run
            return by_bucket, by_run, self.bias * total - usual[0]

        def similar(table: Tensor) -> Tensor:
            by_bucket, by_run, offsets = weights_for(table)
            by_vectors = self.vectors * (vectors @ (vectors.T @ table))
            return wordings @ by_bucket + tfidf @ (spellings @ by_run) + by_vectors + offsets

        start = self._floored(self.base_logits(corpus.counts.take(rows), texts=texts)[0])
        targets, weights = self._targets(examples, start)
        if problem.owners is not None:
            targets = start.softmax(1).lerp(targets, self._overruled(examples, start, problem.owners[rows]))
        coefficients = solve_logistic(similar, start, targets, weights)

        by_run = coefficients.new_zeros(all_spellings.shape[1], self.groups)
        self.by_wording.weights, by_run[runs], self.offsets = weights_for(coefficients)
        self.by_spelling.fill(corpus.idf, all_spellings @ by_run)
        self.by_wording.buckets, self.wording_width = buckets.long(), len(buckets)
        if self.settled:
            self.register_buffer("vector_weights", self.vectors * vectors.T @ coefficients)

    def _vectors(self, problem: Problem, rows: Tensor) -> Tensor:
        """Of these rows, seen from the corpus's centre. Without an embedder, they have no width."""
        if self.settle is None:
            return torch.zeros(len(rows), 0, device=rows.device)
        self.settled, vectors = self.settle(problem)
        self.register_buffer("centre", vectors.documents.mean(0))
        return functional.normalize(vectors.documents[rows] - self.centre)

    def _floored(self, logits: Tensor) -> Tensor:
        """However sure the model was, a few labels can overrule it."""
        return (logits.softmax(1).nan_to_num() + self.floor / logits.shape[1]).log()

    def _targets(self, examples: Examples, start: Tensor) -> tuple[Tensor, Tensor]:
        """Each example's distribution and weight. A passage leans to the labelled topic that suits it."""
        pieces = examples.pieces[:, None].float()
        targets = normalize(examples.flags * torch.where(pieces > 1, start.exp(), 1), 1)
        labels = (targets / pieces).sum(0).clamp_min(1)
        weights = targets @ labels[:, None] ** -self.balance
        weights *= (1 / pieces).sum() / (weights / pieces).sum()
        return targets, weights * pieces**-self.shared

    def _overruled(self, examples: Examples, start: Tensor, owners: Tensor) -> Tensor:
        """How far each passage follows its document's label, which leaves room for lesser topics."""
        documents, sums = owners.unique(return_inverse=True)[1], torch.zeros_like(start)
        shares = sums.index_add_(0, documents, start.softmax(1))[documents] / examples.pieces[:, None]
        behind = (shares * ~examples.flags).amax(1) - (shares * examples.flags).sum(1)
        return torch.where(examples.pieces > 1, behind + self.lead, 1).clamp(0, 1)[:, None]


def _some(texts: Sequence[str]) -> Sequence[str]:
    return texts[:: 1 + len(texts) // _USUAL_TEXTS]


def spellings_of(words: Sequence[str], device: torch.device) -> SparseMatrix:
    """Words x runs of 3 to 5 letters: tf-idf in rows of unit length, so that forms of a word are alike."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import, and few fits need it

    runs = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), dtype=np.float32).fit_transform(words)
    return SparseMatrix.from_scipy(sparse.csr_array(runs).sorted_indices(), device)


def solve_logistic(
    similar: Callable[[Tensor], Tensor], start: Tensor, targets: Tensor, weights: Tensor
) -> Tensor:
    """The A that minimises sum(weights * cross_entropy(start + K A, targets)) + trace(A' K A) / 2.

    `similar` multiplies by K, which is never built. This is Nesterov's method in the geometry of K.
    """
    probe = torch.ones_like(weights)
    for _ in range(_POWER_STEPS):
        probe = weights * similar(probe / probe.norm().clamp_min(1e-30))
    curvature = 1 + float(probe.norm())  # twice the softmax's bound, which covers the estimate's error
    root = math.sqrt(curvature)
    solution = ahead = torch.zeros_like(start)
    for _ in range(math.ceil(_STEPS_PER_ROOT * root)):
        gradient = weights * ((start + similar(ahead)).softmax(1) - targets) + ahead
        solution, previous = ahead - gradient / curvature, solution
        ahead = solution + (root - 1) / (root + 1) * (solution - previous)
    return solution
