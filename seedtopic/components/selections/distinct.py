import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt
from scipy import sparse

from seedtopic.core.kinds import Selection
from seedtopic.core.text.counting import spread_of
from seedtopic.registry import register
from seedtopic.registry.arguments import Share

_BLOCK_ROWS = 100_000
_HASHES = 3
_LEAST_SKETCHED = 0.25  # of a form's letters, since the words that vary give some of them other sketches
_NEARLY_ALL = 0.9


@register("selection", "DistinctDocuments")
class DistinctDocuments(Selection):
    """At most `kept` of each set of copies, in an order that follows from the words and not from the rows.

    Only one is kept if half of the corpus is copies, and `plenty` documents differ.
    A form letter counts as copies too. That is a set of at least `fewest` documents, and the `share` of the
    corpus, which all hold the same `form_words` words or more. Those must be `form_share` of each document.
    """

    def __init__(
        self,
        share: Share = 0.004,
        fewest: PositiveInt = 10,
        form_words: PositiveInt = 6,
        form_share: Share = 0.75,
        kept: PositiveInt = 3,
        plenty: PositiveInt = 500,
    ) -> None:
        super().__init__()
        self.share = share
        self.fewest = fewest
        self.form_words = form_words
        self.form_share = form_share
        self.kept = kept
        self.plenty = plenty

    def forward(self, counts: sparse.csr_array) -> NDArray[np.intp]:
        many = max(self.fewest, self.share * counts.shape[0])
        whole, size, sketch = _fingerprints(counts, spread_of(counts) >= many)
        rows = np.argsort(whole, kind="stable")
        places = _places(whole[rows])
        # Copies of most documents would pass for further evidence of their rare words.
        is_repeated = self.plenty <= np.count_nonzero(places == 0) <= len(rows) / 2
        rows = rows[places < (1 if is_repeated else self.kept)]
        is_kept = np.ones(len(rows), bool)
        if forms := self._forms(counts, rows, sketch[rows], _LEAST_SKETCHED * many):
            used = np.unique(np.concatenate(forms))
            columns = counts[:, used][rows].tocsc()
            for words in forms:
                held = columns[:, np.searchsorted(used, words)]
                has_all = np.bincount(held.indices, minlength=len(rows)) == len(words)
                letters = np.flatnonzero(has_all & (held.sum(axis=1) >= self.form_share * size[rows]))
                if len(letters) >= many:
                    is_kept[letters[self.kept :]] = False
        return rows[is_kept]

    def _forms(
        self, counts: sparse.csr_array, rows: NDArray[np.intp], sketches: NDArray[np.int64], least: float
    ) -> list[NDArray[np.intp]]:
        """For each large group with one sketch, the words that nearly all of its documents hold."""
        _, groups, sizes = np.unique(sketches, return_inverse=True, return_counts=True)
        forms = {}
        for group in np.flatnonzero(sizes >= max(least, self.kept + 1)):
            words, holders = np.unique(counts[rows[groups == group]].indices, return_counts=True)
            if len(shared := words[holders >= _NEARLY_ALL * sizes[group]]) >= self.form_words:
                forms[shared.tobytes()] = shared
        return list(forms.values())


def _fingerprints(
    counts: sparse.csr_array, is_common: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]:
    """Each document's number that only its copies have, its length, and a MinHash of its common words."""
    random, words = np.random.default_rng(0), counts.shape[1]
    # Whole numbers whose sums stay exact, in any order, for up to 2^13 tokens or so.
    codes = random.integers(2**40, size=words).astype(np.float64)
    # A sum of scattered powers of 2 has the exponent of the largest, so the same product finds the maxima.
    powers = np.ldexp(is_common[:, None] * 1.0, random.integers(-1000, 1000, (words, _HASHES), np.int32))
    table = np.column_stack([codes, np.ones(words), powers])
    blocks = (counts[start : start + _BLOCK_ROWS] for start in range(0, counts.shape[0] or 1, _BLOCK_ROWS))
    sums = np.concatenate([block @ table for block in blocks])
    return sums[:, 0], sums[:, 1], np.frexp(sums[:, 2:])[1] @ 4096 ** np.arange(_HASHES)


def _places(keys: NDArray[np.float64]) -> NDArray[np.intp]:
    """Each item's place among those with its key. The keys are sorted."""
    return np.arange(len(keys)) - np.searchsorted(keys, keys)
