import torch
from pydantic import PositiveInt
from torch import Tensor
from torch.nn.functional import normalize

from seedtopic.components.embedders.sentences import topic_texts
from seedtopic.components.layers import TfidfLayer, principal_components
from seedtopic.components.sentence_cache import sentence_vectors
from seedtopic.components.sentences import load_encoder, model_for
from seedtopic.core.kinds import Embedder, Vectors
from seedtopic.core.problem import Problem, Shape
from seedtopic.core.sparse import SparseMatrix
from seedtopic.errors import SeedTopicError
from seedtopic.registry import register


@register("embedder", "WordEmbedder")
class WordEmbedder(Embedder):
    """The tf-idf weighted sum of word vectors, in their `width` main directions. A saved model holds them.

    They are those of `--word-vectors`, or else `model`, as in SentenceEmbedder, encodes each word once.
    """

    def __init__(self, model: str | None = None, width: PositiveInt = 128) -> None:
        super().__init__(width)
        self.model = model
        self.uses = frozenset({"descriptions" if model else "word_vectors"})

    def fit(self, problem: Problem) -> tuple["WordEmbedder", Vectors]:
        words, topics = self._vectors(problem)
        table = principal_components(torch.cat([words, topics]), self.width)
        settled = WordEmbedder(self.model, table.shape[1])
        with problem.corpus.device:
            settled.allocate(problem.shape)
        settled.layer.fill(problem.corpus.idf, table[: len(words)])
        return settled, Vectors(settled(problem.corpus.counts), table[len(words) :])

    def allocate(self, shape: Shape) -> None:
        self.layer = TfidfLayer(Shape(shape.words, self.width))

    def forward(self, counts: SparseMatrix) -> Tensor:
        return normalize(self.layer(counts))

    def _vectors(self, problem: Problem) -> tuple[Tensor, Tensor]:
        """For the words, and for the seeded topics."""
        if self.model:
            device, count = problem.corpus.device, len(problem.words)
            loaded = load_encoder(model_for(self.model, problem.language), device, to_fit=True)
            texts = [*(word.replace("*", "") for word in problem.words), *topic_texts(problem)]
            vectors = sentence_vectors(loaded, texts, device)
            return vectors[:count], vectors[count:][: problem.seeded_topics]
        if problem.word_vectors is None:
            raise SeedTopicError("This config needs word vectors. Give a file of them with --word-vectors.")
        words = normalize(problem.word_vectors)
        return words, normalize(problem.seeds.T[: problem.seeded_topics] @ words)
