import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from scipy import sparse

from seedtopic.core.kinds import Pool, ReviewStrategy
from seedtopic.registry import register
from seedtopic.registry.arguments import Share

Floats = NDArray[np.floating]
_BLOCK_ROWS = 256
_TINY = 1e-6


@register("review", "CloseCalls")
class CloseCalls(ReviewStrategy):
    """Documents whose two best topics are close, and which resemble many others but not each other.

    worth = (1 - the best topic's lead) * reach ^ `typical` * (1 - nearness) ^ `novel` * need.
    Nearness is the largest cosine to a document that is labelled or chosen, and from `copy` on a document
    comes last. Need is the mean over its topics of size ^ -`small` * (1 + the number chosen) ^ -`turns`.
    Reach sums the cosines ^ `focus` to `witnesses` random documents, each by how much it could gain:
    (1 - its confidence) ^ `doubt` * (1 - nearness) * need. Every topic gets one document before any gets a
    second. In a large corpus it chooses among about `candidates` documents.
    """

    def __init__(
        self,
        typical: NonNegativeFloat = 0.6,
        novel: NonNegativeFloat = 0.5,
        small: NonNegativeFloat = 0.3,
        turns: NonNegativeFloat = 0.5,
        focus: PositiveFloat = 3.0,
        doubt: NonNegativeFloat = 0.5,
        copy: Share = 0.8,
        witnesses: PositiveInt = 3000,
        candidates: PositiveInt = 20000,
    ) -> None:
        super().__init__()
        self.typical = typical
        self.novel = novel
        self.small = small
        self.turns = turns
        self.focus = focus
        self.doubt = doubt
        self.copy = copy
        self.witnesses = witnesses
        self.candidates = candidates

    def forward(self, pool: Pool, count: int, random: np.random.Generator) -> NDArray[np.intp]:
        from sklearn.feature_extraction.text import TfidfTransformer  # slow to import

        rows = self._candidates(pool.probabilities.argmax(axis=1), count, random)
        counts = sparse.vstack([pool.counts[rows], pool.labelled], format="csr")
        weighed = sparse.csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts))
        tfidf, probabilities = weighed[: len(rows)], pool.probabilities[rows]
        nearness = largest_cosines(tfidf, weighed[len(rows) :])

        topics, by_size = probabilities.argmax(axis=1), (pool.probabilities.sum(axis=0) + 1) ** -self.small
        second, best = np.sort(np.pad(probabilities, ((0, 0), (1, 0))), axis=1)[:, -2:].T
        gains = (1 - best).clip(0) ** self.doubt * (1 - nearness).clip(0) * (probabilities @ by_size)
        witnesses = random.permutation(len(rows))[: self.witnesses]
        reach = self._reach(tfidf, tfidf[witnesses], gains[witnesses])
        worth = (1 - best + second + _TINY) * (reach + _TINY) ** self.typical
        taken, had_turn = np.zeros_like(by_size), np.zeros(len(by_size), bool)
        is_open, chosen = np.ones(len(rows), bool), []
        for _ in range(count):
            need = probabilities @ (by_size * (1 + taken) ** -self.turns)
            scores = worth * (1 + _TINY - nearness.clip(max=1)) ** self.novel * need
            is_fresh = is_open & (nearness < self.copy)
            among = next(among for among in (is_fresh & ~had_turn[topics], is_fresh, is_open) if among.any())
            row = int(np.where(among, scores, -1).argmax())
            chosen.append(row)
            is_open[row], had_turn[topics[row]] = False, True
            taken += probabilities[row]
            nearness = np.maximum(nearness, tfidf @ tfidf[[row]].toarray()[0])
        return rows[chosen]

    def _candidates(
        self, topics: NDArray[np.intp], count: int, random: np.random.Generator
    ) -> NDArray[np.intp]:
        """A random sample, with more for the topics that it would nearly miss."""
        order = random.permutation(len(topics))
        each = [order[topics[order] == topic][:count] for topic in np.unique(topics)]
        return np.unique(np.concatenate([order[: max(self.candidates, count)], *each]))

    def _reach(self, tfidf: sparse.csr_array, witnesses: sparse.csr_array, gains: Floats) -> Floats:
        """A document's copies add nothing, since its label would teach nothing new about them."""
        sums, columns = [], witnesses.T.tocsr()
        for start in range(0, tfidf.shape[0], _BLOCK_ROWS):
            cosines = tfidf[start : start + _BLOCK_ROWS] @ columns
            cosines.data = cosines.data**self.focus * (cosines.data < self.copy)
            sums.append(cosines @ gains)
        return np.concatenate(sums)


def largest_cosines(tfidf: sparse.csr_array, others: sparse.csr_array) -> Floats:
    largest = np.zeros(tfidf.shape[0], np.float32)
    for start in range(0, others.shape[0], _BLOCK_ROWS):
        largest = np.maximum(largest, (tfidf @ others[start : start + _BLOCK_ROWS].T).toarray().max(axis=1))
    return largest
