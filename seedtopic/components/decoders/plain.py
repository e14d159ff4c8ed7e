import torch
from torch import Tensor, nn

from seedtopic.core.kinds import Decoder
from seedtopic.core.problem import Shape
from seedtopic.registry import register


@register("decoder", "PlainDecoder")
class PlainDecoder(Decoder):
    """beta_k = softmax(eta_k), with no background and no seed term."""

    def allocate(self, shape: Shape, embedding_size: int) -> None:
        # A little noise tells free topics apart.
        self.eta = nn.Parameter(torch.randn(shape).mul_(0.02))

    def start_at(self, topic_words: Tensor) -> None:
        self.eta.data.copy_(topic_words.log())

    def forward(self) -> Tensor:
        return self.eta.log_softmax(0)
