import math

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from seedtopic.components.layers import principal_components
from seedtopic.components.skip_gram import SkipGram
from seedtopic.core.kinds import Decoder
from seedtopic.core.problem import Problem, Shape
from seedtopic.registry import register


@register("decoder", "EmbeddedDecoder")
class EmbeddedDecoder(Decoder):
    """ETM's decoder (Dieng et al. 2020): beta_k = softmax(frozen word vectors . topic vector).

    The vectors are those of `--word-vectors`. Without any, skip-gram learns them from the documents in
    `passes` passes, or in as many as see `most_tokens`.
    """

    uses = frozenset({"word_vectors"})
    vectors: Tensor

    def __init__(
        self, size: PositiveInt = 300, passes: PositiveInt = 50, most_tokens: PositiveInt = 5_000_000
    ) -> None:
        super().__init__()
        self.size = size
        self.passes = passes
        self.most_tokens = most_tokens

    def allocate(self, shape: Shape, embedding_size: int) -> None:
        self.register_buffer("vectors", torch.zeros(shape.words, self.size))
        self.topics = nn.Parameter(torch.randn(self.size, shape.topics).div_(math.sqrt(3 * self.size)))

    def prepare(self, problem: Problem) -> None:
        vectors = problem.word_vectors
        if vectors is None:
            learner = SkipGram(problem, self.size, window=4, negatives=10)
            passes = min(self.passes, math.ceil(self.most_tokens / max(len(learner.words), 1)))
            for number in range(passes):
                learner.run_pass(number, passes)
            vectors = torch.from_numpy(learner.tables.vectors)
        components = principal_components(vectors, self.size)
        self.vectors[:, : components.shape[1]].copy_(components)

    def start_at(self, topic_words: Tensor) -> None:
        vectors, wanted = (side - side.mean(0) for side in (self.vectors, topic_words.log()))
        penalty = 1e-2 * torch.eye(self.size, device=vectors.device)
        self.topics.data.copy_(torch.linalg.solve(vectors.T @ vectors + penalty, vectors.T @ wanted))

    def forward(self) -> Tensor:
        return (self.vectors @ self.topics).log_softmax(0)
