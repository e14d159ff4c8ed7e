"""The kinds that add terms to the objective. Their own parameters are trained, and are not saved."""

from abc import abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor

from seedtopic.core.kinds.base import Component
from seedtopic.core.kinds.network import Network
from seedtopic.core.kinds.refining import Scorer
from seedtopic.core.kinds.step import Step
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix


class Augmentation(Component):
    """Makes a perturbed copy of a batch."""

    def prepare(self, problem: Problem) -> None:
        """Work out whatever depends on the training data, once."""

    @abstractmethod
    def forward(self, counts: SparseMatrix) -> SparseMatrix:
        """B x V counts to B x V counts, drawn afresh from torch's random state."""


class LossSource(Component):
    needs_word_encoder: bool = False

    def __init__(self, weight: float) -> None:
        super().__init__()
        self.weight = weight

    def prepare(self, problem: Problem) -> None:
        """Work out whatever depends on the training data, once. Make any layers of its own here."""

    def attach(self, model: Network) -> None:
        """Look at the prepared model, once. Raise SeedTopicError to refuse it before training."""

    @abstractmethod
    def forward(self, step: Step) -> dict[str, Tensor]:
        """Named scalar losses, each a mean over the batch. The model multiplies them by `weight`."""


class Regularizer(LossSource):
    """A loss that needs no targets."""


@dataclass(frozen=True)
class Targets:
    """Distributions over topics to train towards. A row of zeros means no target."""

    documents: Tensor | None = None
    """Training documents x K"""
    words: Tensor | None = None
    """V x K"""
    scorer: Scorer | None = None
    """Gives the logits of `documents`, and of any other text. A warm start needs both."""


class Supervision(LossSource):
    """Turns the seeds into targets. The losses are KL(target || theta) and each token's KL(target || phi).

    With a `corruption`, theta comes from a corrupted copy of the document, so that the encoder cannot
    simply learn the rule behind the target.
    """

    uses = frozenset({"seeds"})
    targets: Targets

    def __init__(
        self, weight: float, word_scale: float = 1.0, corruption: Augmentation | None = None
    ) -> None:
        super().__init__(weight)
        self.word_scale = word_scale
        self.corruption = corruption

    @abstractmethod
    def make_targets(self, problem: Problem) -> Targets: ...

    def prepare(self, problem: Problem) -> None:
        self.targets = self.make_targets(problem)
        if self.corruption:
            self.corruption.prepare(problem)

    def forward(self, step: Step) -> dict[str, Tensor]:
        losses = {}
        if self.targets.documents is not None:
            wanted, log_theta = self.targets.documents.index_select(0, step.rows), step.log_theta
            if self.corruption:
                copy = self.corruption(step.counts)
                wanted = wanted * (copy.pattern.offsets.diff() > 0)[:, None]
                log_theta = step.encode_copy(copy).mean.log_softmax(1)
            losses["document_target"] = _divergence(wanted, log_theta).mean()
        if self.targets.words is not None and self.word_scale:
            by_word = _divergence(self.targets.words.index_select(0, step.words), step.log_phi)
            losses["word_target"] = self.word_scale * (step.word_counts @ by_word[:, None]).mean()
        return losses


def _divergence(target: Tensor, log_estimate: Tensor) -> Tensor:
    return (target * (target.clamp_min(torch.finfo(target.dtype).tiny).log() - log_estimate)).sum(1)
