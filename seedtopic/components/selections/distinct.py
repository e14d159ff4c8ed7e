import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt
from scipy import sparse

from seedtopic.core.kinds import Selection
from seedtopic.core.text.vocabulary import spread_of
from seedtopic.registry import register
from seedtopic.registry.arguments import Share

_BLOCK_ROWS = 100_000


@register("selection", "DistinctDocuments")
class DistinctDocuments(Selection):
    """At most `kept` of each set of copies, in an order that follows from the words and not from the rows.

    A form letter counts as copies too. That is a set of at least `fewest` documents, and the `share`
    of the corpus, which have the same common words: those that are in so many documents. They must be at
    least `form_words` words, and `form_share` of each document.
    """

    def __init__(
        self,
        share: Share = 0.004,
        fewest: PositiveInt = 10,
        form_words: PositiveInt = 6,
        form_share: Share = 0.6,
        kept: PositiveInt = 3,
    ) -> None:
        super().__init__()
        self.share = share
        self.fewest = fewest
        self.form_words = form_words
        self.form_share = form_share
        self.kept = kept

    def forward(self, counts: sparse.csr_array) -> NDArray[np.intp]:
        many = max(self.fewest, self.share * counts.shape[0])
        is_common = spread_of(counts) >= many
        # Whole numbers whose sums stay exact, in any order, for up to 2^13 tokens or so.
        codes = np.random.default_rng(0).integers(2**40, size=counts.shape[1]).astype(np.float64)
        table = np.column_stack([codes, codes * is_common, is_common, np.ones_like(codes)])
        blocks = (
            counts[start : start + _BLOCK_ROWS] for start in range(0, counts.shape[0] or 1, _BLOCK_ROWS)
        )
        whole, form, form_size, size = np.concatenate([block @ table for block in blocks]).T

        rows = np.argsort(whole, kind="stable")
        rows = rows[_places(whole[rows])[0] < self.kept]
        place, members = _places(form[rows])
        is_form = (form_size >= np.maximum(self.form_words, self.form_share * size))[rows] & (members >= many)
        return rows[~is_form | (place < self.kept)]


def _places(keys: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each item's place among those with its key, and their number."""
    _, group, members = np.unique(keys, return_inverse=True, return_counts=True)
    by_group, places = np.argsort(group, kind="stable"), np.empty_like(group)
    places[by_group] = np.arange(len(keys)) - (members.cumsum() - members)[group[by_group]]
    return places, members[group]
