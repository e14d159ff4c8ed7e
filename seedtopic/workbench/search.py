"""Find the documents that hold some strings."""

import functools
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from seedtopic.core.dataset import Dataset
from seedtopic.core.text.strings import as_strings

_CHUNK_ROWS = 2000
_MOST_TERMS, _LONGEST_TERM = 12, 200


def search_terms(query: str) -> list[str]:
    """Its words, and its phrases in double quotes."""
    terms = (" ".join((phrase or word).split()) for phrase, word in re.findall(r'"([^"]*)"|([^\s"]+)', query))
    return [term[:_LONGEST_TERM] for term in terms if term][:_MOST_TERMS]


class TextSearch:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        # The next page, and the next word of a query, ask for the same terms again.
        self._holders = functools.lru_cache(2 * _MOST_TERMS)(self._scan)

    def matches(self, query: str) -> NDArray[np.bool_]:
        """The documents that hold all of its terms in any letter case, or have it as their id."""
        found = np.ones(len(self._dataset), bool)
        if terms := search_terms(query):
            for term in terms:
                found &= self._holders(term)
            found |= pc.equal(self._ids, query.strip()).to_numpy(zero_copy_only=False)
        return found

    @functools.cached_property
    def has_repeated_ids(self) -> bool:
        return len(pc.utf8_trim_whitespace(self._ids).unique()) < len(self._ids)

    def _scan(self, term: str) -> NDArray[np.bool_]:
        words = pc.utf8_lower(as_strings(term.split())).to_pylist()
        return pc.match_substring_regex(self._lowered, r"[\s\pZ]+".join(map(re.escape, words))).to_numpy()

    @functools.cached_property
    def _lowered(self) -> pa.ChunkedArray:
        """A scan of this copy is many times faster than one that ignores case."""
        source, rows = self._dataset.source, range(len(self._dataset))
        chunks = (rows[start : start + _CHUNK_ROWS] for start in rows[::_CHUNK_ROWS])
        return pa.chunked_array([pc.utf8_lower(as_strings(list(map(source.text, c)))) for c in chunks])

    @functools.cached_property
    def _ids(self) -> pa.StringArray:
        return as_strings(list(map(str, self._dataset.ids or ())))
