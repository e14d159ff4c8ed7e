"""A trained model together with the words and names that it was trained on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.dataset import Dataset
from seedtopic.core.familiarity import Familiarity
from seedtopic.core.kinds import Model
from seedtopic.core.kinds.base import History
from seedtopic.core.labelled import KnownLabels
from seedtopic.core.names import with_free_names
from seedtopic.core.passages import Splitting
from seedtopic.core.seeds import Seeds
from seedtopic.core.sharing import Sharing
from seedtopic.core.sparse import SparseMatrix
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.inputs import Input
from seedtopic.core.text.patterns import Matcher, Patterns, find_patterns
from seedtopic.core.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    vocabulary: Vocabulary
    seeds: Seeds
    word_scores: NDArray[np.float32]
    """Words x topics, by the config's ranking."""
    history: History
    provenance: dict[str, Any]
    """The parameters of the fit, its resolved config, and the columns of its count matrix."""
    sharing: Sharing
    splitting: Splitting
    training_rows: NDArray[np.intp] | None = None
    """The documents that the model learned from, if it read them whole. A saved model has forgotten them."""

    @cached_property
    def names(self) -> list[str]:
        return with_free_names(self.seeds.topics, self.word_scores.shape[1])

    @property
    def named_topics(self) -> list[str]:
        """The topics that results list one by one: the seeded ones, or all where there are no seeds."""
        return list(self.seeds.topics) or self.names

    @cached_property
    def device(self) -> torch.device:
        return next(iter(self.model.state_dict().values())).device

    @cached_property
    def familiarity(self) -> Familiarity | None:
        saved = self.provenance.get("familiarity")
        return Familiarity(**saved) if saved else None

    @cached_property
    def known_labels(self) -> KnownLabels:
        return KnownLabels(self.provenance.get("labels", ()))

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

    @cached_property
    def seed_weights(self) -> torch.Tensor:
        """Words x topics, on the CPU."""
        return torch.from_numpy(self._seed_table(negative=False).toarray())

    @cached_property
    @torch.inference_mode()
    def word_table(self) -> torch.Tensor | None:
        """What the mixture knows of each word, if there is one and it knows anything."""
        if self.sharing.mixture is None:
            return None
        return self.sharing.mixture.word_table(self.model, self.seed_weights.to(self.device))

    def allowed(self, matrix: sparse.csr_array) -> NDArray[np.bool_]:
        """Documents x topics: false where a negative seed rules the topic out."""
        if not self._negative_seeds.nnz:
            return np.ones((matrix.shape[0], len(self.names)), bool)
        return (matrix @ self._negative_seeds).toarray() == 0

    def count(self, dataset: Dataset) -> Counts:
        return dataset.counts(self.vocabulary.rules, self.patterns)

    def is_unlike(self, dataset: Dataset) -> bool:
        """Whether it knows far fewer of these documents' words than of those that it learned from."""
        return self.familiarity is not None and self.familiarity.is_unlike(
            self.count(dataset), self.vocabulary
        )

    @torch.inference_mode()
    def proportions(
        self, matrix: sparse.csr_array, texts: Iterable[str] | None = None
    ) -> NDArray[np.float32]:
        """The model's own answer for one batch. Without `texts`, a document is its words in any order."""
        if texts is None:
            texts = map(Input(matrix, True, self.vocabulary.words).text, range(matrix.shape[0]))
        counts = SparseMatrix.from_scipy(matrix, self.device)
        inputs = {"texts": list(texts)} if "texts" in self.model.uses else {}
        if not self._negative_seeds.nnz:
            return self.model.proportions(counts, **inputs).cpu().numpy()
        ruled_out = torch.as_tensor(~self.allowed(matrix), device=self.device)
        logits = self.model.logits(counts, **inputs).masked_fill(ruled_out, -torch.inf)
        return logits.softmax(1).nan_to_num().cpu().numpy()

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
    def _negative_seeds(self) -> sparse.csr_array:
        return self._seed_table(negative=True)

    def _seed_table(self, negative: bool) -> sparse.csr_array:
        table = sparse.csr_array(self.seeds.weights(self.vocabulary, negative))
        table.resize(self.word_scores.shape)
        return table
