"""A trained model together with the words and names that it was trained on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.assignments import Assignments, Status
from seedtopic.core.kinds import Model
from seedtopic.core.kinds.base import History
from seedtopic.core.passages import Passages
from seedtopic.core.seeds import Seeds
from seedtopic.core.sparse import SparseMatrix
from seedtopic.core.text.counting import Counts, count_words
from seedtopic.core.text.inputs import Input
from seedtopic.core.text.patterns import Matcher, Patterns, find_patterns
from seedtopic.core.text.vocabulary import Vocabulary

_SCORING_BATCH = 8192


def as_batch(
    model: Model, matrix: sparse.csr_array, texts: Iterable[str], device: torch.device
) -> SparseMatrix:
    """Counts in the form that the model reads. `texts` is left untouched unless it needs them."""
    counts = SparseMatrix.from_scipy(matrix, device)
    return Passages.of(counts, list(texts)) if "texts" in model.uses else counts


@dataclass(frozen=True, eq=False)
class FittedTopics:
    model: Model
    vocabulary: Vocabulary
    seeds: Seeds
    word_scores: NDArray[np.float32]
    """Words x topics, by the config's ranking."""
    history: History
    provenance: dict[str, Any]
    """The parameters of the fit, its resolved config, and the columns of its count matrix."""
    training_rows: NDArray[np.intp] | None = None
    """The documents that the model learned from. A saved model has forgotten them."""

    @cached_property
    def names(self) -> list[str]:
        free = self.word_scores.shape[1] - len(self.seeds.topics)
        return [*self.seeds.topics, *(f"unseeded-{number}" for number in range(1, free + 1))]

    @cached_property
    def device(self) -> torch.device:
        return next(iter(self.model.state_dict().values())).device

    @cached_property
    def patterns(self) -> Patterns:
        return find_patterns(self.seeds.terms, self.vocabulary.rules)

    @cached_property
    def seed_words(self) -> NDArray[np.bool_]:
        """Whether each word is a seed, or a form or part of a wildcard or phrase."""
        found = np.isin(np.arange(len(self.vocabulary)), self.vocabulary.find_all(self.seeds.terms))
        matcher = Matcher(self.vocabulary.words, self.vocabulary.rules)
        for token in (token for spelling in self.patterns.values() for token in spelling):
            found |= matcher.fits(token)
        return found

    def count(self, documents: Any, columns: Sequence[str] | None = None) -> Counts:
        source = Input.of(documents, self.provenance["columns"] if columns is None else columns)
        return count_words(source, self.vocabulary.rules, self.patterns)

    def assign(self, counts: Counts, *, as_fitted: bool = False) -> Assignments:
        """With `as_fitted`, these are the counts of the fit, and keep what it learned from their links."""
        proportions = np.empty((len(counts), len(self.names)), np.float32)
        status = np.empty(len(counts), np.int8)
        linked = self.model.fitted_proportions if as_fitted else None
        for rows, matrix in self.vocabulary.aligned_blocks(counts, _SCORING_BATCH) if len(counts) else ():
            shares = self.proportions(matrix, map(counts.source.text, range(rows.start, rows.stop)))
            if linked is not None and self.training_rows is not None:
                first, last = np.searchsorted(self.training_rows, [rows.start, rows.stop])
                shares[self.training_rows[first:last] - rows.start] = linked[first:last].cpu().numpy()
            if self._negative_seeds is not None:
                shares = self._obey_negative_seeds(shares, matrix)
            status[rows] = np.where(np.einsum("dk->d", shares), Status.OK, Status.NO_MATCH)
            status[rows][matrix.indptr[1:] == matrix.indptr[:-1]] = Status.NO_KNOWN_WORDS
            proportions[rows] = shares
        status[counts.matrix.indptr[1:] == counts.matrix.indptr[:-1]] = Status.EMPTY
        proportions[status != Status.OK] = 1 / len(self.names)
        return Assignments(self.names, proportions, status, counts)

    @torch.inference_mode()
    def proportions(
        self, matrix: sparse.csr_array, texts: Iterable[str] | None = None
    ) -> NDArray[np.float32]:
        """The model's own answer for one batch. Without `texts`, a document is its words in any order."""
        if texts is None:
            texts = map(Input(matrix, True, self.vocabulary.words).text, range(matrix.shape[0]))
        return self.model.proportions(as_batch(self.model, matrix, texts, self.device)).cpu().numpy()

    def ranked_words(self, topic: int, count: int) -> list[int]:
        """The positions of the topic's best words, seeds or not. Its negative seeds are never among them."""
        barred, scores = (
            self.seeds.located(self.names[topic], self.vocabulary, True),
            self.word_scores[:, topic],
        )
        wanted = min(count + len(barred), len(scores))
        best = np.flatnonzero(scores >= np.partition(scores, -wanted)[-wanted])
        ranked = best[np.argsort(-scores[best], kind="stable")][:wanted].tolist()
        return [word for word in ranked if word not in barred][:count]

    def top_words(self, count: int) -> dict[str, list[str]]:
        return {name: self.spell(k, self.ranked_words(k, count)) for k, name in enumerate(self.names)}

    def describe(self, topic: int, others: int) -> list[int]:
        """The positions of the topic's seeds and of its best `others` further words, best first."""
        seeds = self.typed_seeds(topic)
        best = [word for word in self.ranked_words(topic, others + len(seeds)) if word not in seeds]
        return sorted([*seeds, *best[:others]], key=lambda word: (-self.word_scores[word, topic], word))

    def typed_seeds(self, topic: int) -> dict[int, str]:
        """The topic's seeds that the corpus had, as typed, by position."""
        return {at: seed.typed for at, seed in self.seeds.located(self.names[topic], self.vocabulary).items()}

    def spell(self, topic: int, words: list[int]) -> list[str]:
        seeds = self.typed_seeds(topic)
        return [seeds.get(word, self.vocabulary.words[word]) for word in words]

    @cached_property
    def _negative_seeds(self) -> sparse.csr_array | None:
        table = sparse.csr_array(self.seeds.weights(self.vocabulary, negative=True))
        table.resize(self.word_scores.shape)
        return table if table.nnz else None

    def _obey_negative_seeds(
        self, shares: NDArray[np.float32], matrix: sparse.csr_array
    ) -> NDArray[np.float32]:
        allowed = shares * ((matrix @ self._negative_seeds).toarray() == 0)
        return allowed / allowed.sum(axis=1, keepdims=True).clip(1e-38)
