import re

from pydantic import PositiveInt
from torch import Tensor
from torch.nn.functional import pad

from seedtopic.components.sentence_cache import sentence_vectors
from seedtopic.components.sentences import is_in_integers, load_encoder, model_for
from seedtopic.core.corpus import Texts
from seedtopic.core.kinds import Embedder, Vectors
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix
from seedtopic.errors import SeedTopicError
from seedtopic.registry import register

_WORTH_A_GPU = 10_000
"""Texts: some tens of seconds on one core, where a GPU takes a few to start."""


@register("embedder", "SentenceEmbedder")
class SentenceEmbedder(Embedder):
    """Each text's vector from a pretrained sentence encoder. A topic's is that of its name and its seeds.

    `model` is a name on Hugging Face, a folder, or `auto` for an English or a multilingual one, by the
    language. A fit settles `revision`, a digest of its weights, and `width`. Other weights are then refused.
    On a CPU it computes in 8-bit integers where that is accurate, unless `model` ends in `:float32`.
    """

    uses = frozenset({"texts", "descriptions"})
    extra = "pretrained"

    def __init__(self, model: str = "auto", revision: str | None = None, width: PositiveInt = 1024) -> None:
        super().__init__(width)
        self.model = model
        self.revision = revision

    def repays_gpu(self, documents: int) -> bool:
        return documents >= _WORTH_A_GPU and not is_in_integers(self.revision)

    def fit(self, problem: Problem) -> tuple["SentenceEmbedder", Vectors]:
        model, device = model_for(self.model, problem.language), problem.corpus.device
        loaded = load_encoder(model, device, self.revision, to_fit=True)
        topics = sentence_vectors(loaded, topic_texts(problem), device)[:, : self.width]
        settled = SentenceEmbedder(model, loaded.revision, topics.shape[1])
        return settled, Vectors(
            settled(problem.corpus.counts, problem.corpus.texts), topics[: problem.seeded_topics]
        )

    def forward(self, counts: SparseMatrix, texts: Texts = None) -> Tensor:
        if texts is None:
            raise SeedTopicError("A sentence encoder reads texts, so a loss term must give them to `encode`.")
        loaded = load_encoder(self.model, counts.values.device, self.revision)
        vectors = sentence_vectors(loaded, texts, counts.values.device)
        return pad(vectors, (0, self.width - vectors.shape[1]))


def topic_texts(problem: Problem) -> list[str]:
    """Such as "late flight: delay, missed connection". Without seeded topics, one empty text."""
    names = (re.sub(r"[\W_]+", " ", name).strip() for name in problem.seeded_names)
    seeds = (", ".join(typed).replace("*", "") for typed in problem.descriptions)
    return [f"{name}: {words}" for name, words in zip(names, seeds, strict=True)] or [""]
