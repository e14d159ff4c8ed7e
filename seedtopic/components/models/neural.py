"""SeededNTM, assembled from components. It owns the objective; the trainer owns the loop."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from seedtopic.components.layers import principal_components
from seedtopic.components.tallies import topic_words
from seedtopic.components.trainer import Term, Trainer
from seedtopic.core.corpus import Corpus, Texts, log_softmax, softmax
from seedtopic.core.kinds import (
    Decoder,
    DocumentEncoder,
    Encoding,
    LossSource,
    Network,
    Posterior,
    Regularizer,
    Schedule,
    Scorer,
    Step,
    Supervision,
    Targets,
    WordEncoder,
)
from seedtopic.core.kinds.base import History
from seedtopic.core.kinds.network import Part
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.row_gradients import look_up
from seedtopic.core.sparse import SparseMatrix
from seedtopic.errors import SeedTopicError
from seedtopic.registry import register


@register("model", "NeuralModel")
class NeuralModel(Network):
    """SeededNTM (Lin et al. 2023): a variational topic model, steered by targets made from the seeds.

    loss = reconstruction + t * divergence_weight * divergence + each source's weight * its terms,
    where t follows `annealing`, or else rises from 0 to 1 over the run. The prior on theta
    approximates Dirichlet(concentration).

    With `warm_start`, both encoders learn a correction to the first supervision source that offers
    a scorer, and the decoder starts from that source's topics. Without it, the embeddings start from
    `--word-vectors`, if there are any.
    """

    training_only = (
        "supervision",
        "regularizers",
        "trainer",
        "concentration",
        "divergence_weight",
        "annealing",
    )
    adopted = ("start_scorer",)
    start_word_logits: Tensor
    _start_logits: Tensor | None

    def __init__(
        self,
        encoder: DocumentEncoder,
        decoder: Decoder,
        word_encoder: WordEncoder | None = None,
        posterior: Posterior | None = None,
        supervision: Sequence[Supervision] = (),
        regularizers: Sequence[Regularizer] = (),
        trainer: Trainer | None = None,
        embedding_size: PositiveInt = 300,
        concentration: PositiveFloat = 1.0,
        divergence_weight: NonNegativeFloat = 1.0,
        annealing: Schedule | None = None,
        warm_start: bool = False,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.word_encoder = word_encoder
        self.decoder = decoder
        self.posterior = posterior
        # Plain lists, so that these stay out of the saved weights.
        self.supervision = list(supervision)
        self.regularizers = list(regularizers)
        self.trainer = trainer or Trainer()
        self.embedding_size = embedding_size
        self.concentration = concentration
        self.divergence_weight = divergence_weight
        self.annealing = annealing.forward if annealing else float
        self.warm_start = warm_start
        self.uses = frozenset().union(*(component.uses for component in (*self.parts, *self.loss_sources)))
        self.uses |= set() if warm_start else {"word_vectors"}
        self.start_scorer: Scorer | None = None
        self._corpus: Corpus | None = None
        self.register_buffer("_start_logits", None, persistent=False)
        self._require_fitting_parts()

    @property
    def parts(self) -> list[Part]:
        return [part for part in (self.encoder, self.word_encoder, self.decoder, self.posterior) if part]

    @property
    def loss_sources(self) -> list[LossSource]:
        return [*self.supervision, *self.regularizers]

    def allocate(self, shape: Shape) -> None:
        self.embeddings = nn.Parameter(torch.randn(shape.words, self.embedding_size).mul_(0.02))
        for part in self.parts:
            part.allocate(shape, self.embedding_size)
        if self.warm_start:
            self.register_buffer("start_word_logits", torch.zeros(shape))
        if self.start_scorer:
            self.start_scorer.allocate(shape)
            self.uses |= self.start_scorer.uses

    @torch.no_grad()
    def prepare(self, problem: Problem) -> None:
        self._corpus = problem.corpus
        if problem.word_vectors is not None and not self.warm_start:
            self._start_from_vectors(problem.word_vectors)
        for part in self.parts:
            part.prepare(problem)
        for source in self.loss_sources:
            source.prepare(problem)
            source.attach(self)
            source.to(problem.corpus.device)
        if self.warm_start:
            self._start_from_targets(problem)

    def fit(self, problem: Problem) -> History:
        self.prepare(problem)
        sources = {
            "supervision": nn.ModuleList(self.supervision),
            "regularizers": nn.ModuleList(self.regularizers),
        }
        history = self.trainer.train(self, self.objective, problem.corpus, sources, problem.monitor)
        self._corpus = self._start_logits = None
        return history

    def step(self, rows: Tensor, counts: SparseMatrix) -> Step:
        """For these training documents. A warm start's logits for them are known already."""
        texts = self._corpus.texts_at(rows) if self._corpus and "texts" in self.uses else None
        start = None if self._start_logits is None else self._start_logits.index_select(0, rows)
        return Step(self, rows, counts, texts, self._encode(counts, texts, start))

    def objective(self, rows: Tensor, counts: SparseMatrix, progress: float) -> dict[str, Term]:
        step = self.step(rows, counts)
        reconstruction, token_divergence = self._token_losses(step)
        divergence = self._divergence_from_prior(step.encoding) + token_divergence
        terms = {
            "reconstruction": Term(reconstruction.mean(), 1.0),
            "divergence": Term(divergence.mean(), self.annealing(progress) * self.divergence_weight),
        }
        for position, source in enumerate(self.loss_sources, start=1):
            for name, value in source(step).items():
                terms[f"{name}_{position}" if name in terms else name] = Term(value, source.weight)
        return terms

    def encode(self, counts: SparseMatrix, texts: Texts = None) -> Encoding:
        scorer = self.start_scorer
        return self._encode(
            counts, texts, scorer(counts, **scorer.used_among(texts=texts)) if scorer else None
        )

    def encode_words(self, words: Tensor | None) -> Tensor:
        logits = self.encode_vectors(look_up(self.embeddings, words))
        return logits + look_up(self.start_word_logits, words) if self.warm_start else logits

    def encode_vectors(self, vectors: Tensor) -> Tensor:
        if self.word_encoder is None:
            raise SeedTopicError("A loss term needs each word's topics. Set NeuralModel.word_encoder.")
        return self.word_encoder(vectors)

    def proportions(self, counts: SparseMatrix, texts: Texts = None) -> Tensor:
        return softmax(self.encode(counts, texts).mean)

    def logits(self, counts: SparseMatrix, **inputs: Any) -> Tensor:
        return self.encode(counts, **inputs).mean

    def topic_words(self) -> Tensor:
        return self.decoder().exp()

    def word_scores(self) -> Tensor:
        return self.decoder.word_scores()

    def likelihoods(self, proportions: Tensor, counts: SparseMatrix) -> Tensor:
        return self.decoder.likelihoods(proportions, counts)

    def word_topics(self, proportions: Tensor, words: Tensor) -> Tensor | None:
        if self.posterior is None:
            return super().word_topics(proportions, words) if self.decoder.is_mixture else None
        return self.posterior.assign(proportions.log(), log_softmax(self.encode_words(words)))

    def _encode(self, counts: SparseMatrix, texts: Texts, start: Tensor | None) -> Encoding:
        encoding = self.encoder(counts, self.embeddings, **self.encoder.used_among(texts=texts))
        return encoding if start is None else encoding._replace(mean=encoding.mean + start)

    def _require_fitting_parts(self) -> None:
        if self.posterior and not self.decoder.is_mixture:
            raise SeedTopicError(
                f"NeuralModel.decoder: {type(self.decoder).__name__} gives tokens no topics, so it has "
                "no use for a posterior. Set NeuralModel.posterior = None."
            )
        needy = [type(s).__name__ for s in (*self.loss_sources, self.posterior) if s and s.needs_word_encoder]
        if needy and self.word_encoder is None:
            raise SeedTopicError(
                f"NeuralModel.word_encoder: {needy[0]} needs one. Set it, for example to @FeedForwardWords()."
            )

    def _token_losses(self, step: Step) -> tuple[Tensor, Tensor | float]:
        """Reconstruction and token divergence. Without a posterior, the tokens' topics are summed out."""
        if self.posterior:
            log_beta = look_up(self.decoder(), step.used_words)
            return self.posterior(step.word_counts, step.log_theta, step.log_phi, log_beta)
        likelihoods = self.decoder.likelihoods(step.log_theta.exp(), step.counts).clamp_min(1e-15)
        return -step.counts.with_values(step.counts.values * likelihoods.log()).row_sums(), 0.0

    def _divergence_from_prior(self, encoding: Encoding) -> Tensor:
        variance = (1 - 1 / encoding.mean.shape[1]) / self.concentration
        log_ratio = encoding.log_variance - math.log(variance)
        return (log_ratio.exp() + encoding.mean.square() / variance - 1 - log_ratio).sum(1) / 2

    def _start_from_vectors(self, vectors: Tensor) -> None:
        """Start the embeddings at the vectors' main components. Words without a vector stay random."""
        components = principal_components(vectors, self.embedding_size)
        self.embeddings[:, : components.shape[1]] += 0.1 * components / components.std().clamp_min(1e-12)

    def _start_from_targets(self, problem: Problem) -> None:
        targets = next((source.targets for source in self.supervision if source.targets.scorer), Targets())
        if targets.scorer is None or targets.documents is None:
            raise SeedTopicError(
                "NeuralModel.warm_start needs a supervision source that offers a scorer, such as "
                "RefinedTargets. Add one, or set NeuralModel.warm_start = False."
            )
        self.start_scorer = targets.scorer
        self._start_logits = targets.scorer(
            problem.corpus.counts, **targets.scorer.used_among(texts=problem.corpus.texts)
        )
        beta = topic_words(problem.corpus.counts, targets.documents)
        self.decoder.start_at(beta)
        # With phi proportional to beta, the context posterior is the exact one.
        self.start_word_logits.copy_(beta.log())
