"""Choose the must-links of a fit, from a list or from word vectors."""

import logging
import math
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from seedtopic.core.guidance import Guidance, Pairs, distinct_pairs, report_unknown
from seedtopic.core.text.tokenizer import ENTITY
from seedtopic.core.text.vocabulary import Vocabulary
from seedtopic.errors import SeedTopicError, warn
from seedtopic.registry import register

logger = logging.getLogger(__name__)
_VECTOR_THRESHOLD = 0.7
_BLOCK_CELLS = 1 << 24
_MOST_PAIRS = 5_000_000
_ENTITIES_IN_A_PAIR = {"any": (0, 1, 2), "entity-entity": (2,), "entity-word": (1,)}


@register("settings", "MustLinks")
class MustLinks:
    """Which pairs of words or entities must share topics.

    A given list keeps the pairs whose `threshold` column, if it has one, is at least `threshold`.
    Without a list, word vectors link the words whose cosine is above it (by default 0.7).
    `entity_threshold` takes its place for pairs of two entities.
    `most_pairs` keeps only that many, the most similar first.
    """

    def __init__(
        self,
        kind: Literal["any", "entity-entity", "entity-word"] = "any",
        threshold: Annotated[float, Field(gt=0, le=1)] | None = None,
        most_pairs: PositiveInt | None = None,
        entity_threshold: Annotated[float, Field(gt=0, le=1)] | None = None,
    ) -> None:
        self.kind = kind
        self.threshold = threshold
        self.most_pairs = most_pairs
        self.entity_threshold = entity_threshold

    def choose(
        self, guidance: Guidance, vocabulary: Vocabulary, vectors: NDArray[np.float32] | None
    ) -> Pairs | None:
        is_entity = np.array([word.startswith(ENTITY) for word in vocabulary.words], np.int8)
        if guidance.must_links is not None:
            pairs, similarity = self._listed(guidance.must_links, vocabulary)
        elif vectors is not None:
            pairs, similarity = self._similar(vectors, is_entity > 0)
        else:
            return None
        allowed = np.isin(is_entity[pairs].sum(axis=1), _ENTITIES_IN_A_PAIR[self.kind])
        best_first = np.argsort(-similarity[allowed], kind="stable")
        chosen = distinct_pairs(pairs[allowed][best_first[: self.most_pairs]])
        if len(chosen):
            logger.info(
                "Must-links: %d, and at most %d for one word", len(chosen), np.bincount(chosen.ravel()).max()
            )
        else:
            warn("No must-link passes MustLinks.threshold and MustLinks.kind, so the fit has none.")
        return chosen

    def _listed(
        self, listed: list[tuple[str, str, float]], vocabulary: Vocabulary
    ) -> tuple[Pairs, NDArray[np.floating]]:
        kept = [pair for pair in listed if pair[2] >= (self._threshold_for(pair[:2]) or -math.inf)]
        ends = [end for pair in kept for end in pair[:2]]
        found = vocabulary.find_all(ends)
        if kept or not listed:
            report_unknown("must-links", "words that are not in the vocabulary", ends, found)
        pairs = found.reshape(-1, 2).astype(np.int64)
        known = (pairs >= 0).all(axis=1)
        return pairs[known], np.array([pair[2] for pair in kept])[known]

    def _threshold_for(self, words: tuple[str, str]) -> float | None:
        are_entities = all(word.startswith(ENTITY) for word in words)
        return (self.entity_threshold if are_entities else None) or self.threshold

    def _similar(
        self, vectors: NDArray[np.float32], is_entity: NDArray[np.bool_]
    ) -> tuple[Pairs, NDArray[np.floating]]:
        units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-20)
        pairs, similarity, block = [], [], max(1, _BLOCK_CELLS // len(units))
        for start in range(0, len(units), block):
            cosines = units[start : start + block] @ units[start:].T
            is_close = cosines > (self.threshold or _VECTOR_THRESHOLD)
            if self.entity_threshold:
                entities = np.ix_(is_entity[start : start + block], is_entity[start:])
                is_close[entities] = cosines[entities] > self.entity_threshold
            found = np.argwhere(np.triu(is_close, 1))
            pairs.append(found + start)
            similarity.append(cosines[tuple(found.T)])
            if sum(map(len, pairs)) > _MOST_PAIRS:
                raise SeedTopicError(
                    f"Over {_MOST_PAIRS:,} pairs are that similar. Raise MustLinks.threshold."
                )
        return np.concatenate(pairs), np.concatenate(similarity)
