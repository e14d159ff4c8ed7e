"""Whether documents stay on their subject."""

import numpy as np
from scipy import sparse

from seedtopic.core.text.tokenizer import Tokens


def cohesion(tokens: Tokens, window: int) -> float:
    """How many times more alike two far parts of one document are than two parts of any documents.

    A part is `window` words, and its partner lies half a document away. Likeness is the cosine of their
    distinct words' idf. The value is 1 where a document's parts have nothing to do with each other.
    """
    parts = np.diff(tokens.offsets) // window
    parts[parts < 2] = 0
    documents = np.arange(len(parts)).repeat(parts)
    firsts = (parts.cumsum() - parts)[documents]
    places = np.arange(len(documents)) - firsts
    starts = tokens.offsets[documents] + window * places
    words = tokens.ids[(starts[:, None] + np.arange(window)).ravel()]
    cells = np.ones(len(words)), words, np.arange(0, len(words) + 1, window)
    vectors = sparse.csr_array(cells, (len(documents), len(tokens.words)))
    vectors.sum_duplicates()
    vectors.data = np.log(len(documents) / np.bincount(vectors.indices)[vectors.indices])
    vectors = sparse.diags_array(1 / np.sqrt((vectors**2).sum(axis=1)).clip(1e-9)) @ vectors
    partners = firsts + (places + parts[documents] // 2) % parts[documents]
    # Both are sums over the parts. The second is the mean for all pairs, from the sum of the vectors.
    within, by_chance = (
        (vectors * vectors[partners]).sum(),
        (vectors.sum(axis=0) ** 2).sum() / max(len(places), 1),
    )
    return float(within / by_chance) if by_chance else np.inf
