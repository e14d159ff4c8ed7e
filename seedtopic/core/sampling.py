"""Choose the documents to learn from, where a corpus has more than a model needs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from seedtopic.core.text.counting import Counts
from seedtopic.core.text.vocabulary import Vocabulary

_DOCUMENTS_PER_SEED = 20
_BLOCK_ROWS = 100_000


def sample_rows(
    counts: Counts, rows: NDArray[np.intp], size: int, seed_terms: Sequence[str], random_state: int
) -> NDArray[np.intp]:
    """`size` of `rows` at random, in their order, and more for seeds that the sample nearly misses."""
    order = np.random.default_rng(random_state).permutation(rows)
    seed_of_word = Vocabulary(seed_terms, counts.rules).find_all(counts.words)
    wanted = np.zeros(len(seed_terms) + 1, int)  # the last place, -1, is for all other words
    wanted[seed_of_word] = _DOCUMENTS_PER_SEED
    wanted[-1] = 0
    chosen = [order[:size]]
    for start in range(0, len(order), _BLOCK_ROWS):
        if not (is_wanted := wanted[seed_of_word] > 0).any():
            break
        block = order[start : start + _BLOCK_ROWS]
        hits = counts.matrix[block][:, is_wanted].tocsc()
        for column, seed in enumerate(seed_of_word[is_wanted]):
            holders = hits.indices[hits.indptr[column] : hits.indptr[column + 1]][: wanted[seed]]
            wanted[seed] -= len(holders)
            chosen.append(block[holders])
    return rows[np.isin(rows, np.concatenate(chosen))]
