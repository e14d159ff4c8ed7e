import torch
from pydantic import NonNegativeFloat
from torch import Tensor

from seedtopic.components.decoders.plain import PlainDecoder
from seedtopic.core.problem import Problem, Shape
from seedtopic.registry import register


@register("decoder", "AdditiveSeedDecoder")
class AdditiveSeedDecoder(PlainDecoder):
    """The paper's decoder: beta_k = softmax(log corpus frequency + eta_k + kappa on the seeds).

    With `pin_seeds`, as published, eta is held at 0 on a topic's seeds. Without it, kappa is only
    where they start.
    """

    uses = frozenset({"seeds"})
    log_background: Tensor
    seeds: Tensor

    def __init__(self, kappa: NonNegativeFloat = 3.0, pin_seeds: bool = True) -> None:
        super().__init__()
        self.kappa = kappa
        self.pin_seeds = pin_seeds

    def allocate(self, shape: Shape, embedding_size: int) -> None:
        super().allocate(shape, embedding_size)
        self.register_buffer("log_background", torch.zeros(shape.words, 1))
        self.register_buffer("seeds", torch.zeros(shape, dtype=torch.bool))

    def prepare(self, problem: Problem) -> None:
        self.log_background.copy_(problem.corpus.word_shares.log()[:, None])
        self.seeds.copy_(problem.seeds > 0)
        self.eta.data.masked_fill_(self.seeds, self.kappa)

    def start_at(self, topic_words: Tensor) -> None:
        self.eta.data.copy_(topic_words.log() - self.log_background)

    def forward(self) -> Tensor:
        deviation = self.eta.masked_fill(self.seeds, self.kappa) if self.pin_seeds else self.eta
        logits = self.log_background + deviation
        # These are close to log probabilities, so no maximum is needed, and this is faster than log_softmax.
        # A difference would negate the whole table's gradient.
        return logits + logits.exp().sum(0).reciprocal().log()
