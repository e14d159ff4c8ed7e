"""Split text into tokens with Arrow's string kernels.

Only the split at white space sees every token. The costly rules run once for each distinct piece.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

# RE2 syntax, applied in order to folded text. Each rule leaves spaces between words.
_RULES = (
    (r"(?:https?://|\bwww\.)\S+|</?[a-z][a-z0-9]*/?>|&[a-z]+;|\x1b\[[0-9;]*m", " "),
    (r"[\x{00AD}\x{200C}\x{200D}\x{FE00}-\x{FE0F}]", ""),  # invisible, and found inside words
    (r"(\b(?:c\+\+|[cf]#))|[^\pL\pN\pM_]", r"\1 "),
    (r"\p{Han}", r" \0 "),  # written without spaces, so each character is a token
)
# Numbers and single letters of an alphabet with case.
_NOT_A_WORD = r"^(?:\PL*|_*\p{Ll}_*)$"


@dataclass(frozen=True)
class Tokens:
    """Documents as one run of token ids. Document `d` is `ids[offsets[d]:offsets[d + 1]]`."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int32]
    words: pa.StringArray

    def counts(self) -> sparse.csr_array:
        """Documents x `words`, with an entry for each token. Repeats are not summed yet."""
        shape = (len(self.offsets) - 1, len(self.words))
        return sparse.csr_array((np.ones(len(self.ids), np.float32), self.ids, self.offsets), shape=shape)

    def documents_with(self, phrase: Sequence[str]) -> NDArray[np.intp]:
        """The document of each occurrence of `phrase`."""
        wanted = pc.index_in(as_strings(phrase), value_set=self.words).fill_null(-1).to_numpy()
        starts = np.flatnonzero(self.ids == wanted[0])
        documents = np.searchsorted(self.offsets, starts, side="right") - 1
        matches = starts + len(phrase) <= self.offsets[documents + 1]
        for distance, word in enumerate(wanted[1:], start=1):
            matches &= self.ids.take(starts + distance, mode="clip") == word
        return documents[matches]


def as_strings(values: Sequence[Any]) -> pa.StringArray:
    """Strings for Arrow. None and NaN are empty, and half an emoji (a lone surrogate) becomes `?`."""
    try:
        return pa.array(values, pa.string(), from_pandas=True).fill_null("")
    except UnicodeEncodeError:
        return as_strings([v.encode(errors="replace") if isinstance(v, str) else v for v in values])


def fold(words: pa.StringArray) -> pa.StringArray:
    """The form in which words are compared: NFKC, lower case."""
    return pc.utf8_lower(pc.utf8_normalize(words, "NFKC"))


def split_words(texts: pa.StringArray) -> pa.ListArray:
    """The tokens of each text, by applying every rule to all of it. Use `tokenize` for documents."""
    texts = fold(texts)
    for pattern, replacement in _RULES:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return _split(texts)


def is_filled(tokens: pa.StringArray) -> NDArray[np.bool_]:
    return pc.binary_length(tokens).to_numpy() > 0


def is_word(tokens: pa.StringArray) -> NDArray[np.bool_]:
    return ~pc.match_substring_regex(tokens, _NOT_A_WORD).to_numpy(zero_copy_only=False)


def tokenize(texts: pa.StringArray) -> Tokens:
    pieces = _encode(pc.ascii_split_whitespace(texts))
    inside = _encode(split_words(pieces.words))
    expanded = pa.ListArray.from_arrays(inside.offsets, inside.ids).take(pieces.ids)
    return Tokens(expanded.flatten().to_numpy(), expanded.offsets.to_numpy()[pieces.offsets], inside.words)


def adopt_tokens(token_lists: pa.ListArray) -> Tokens:
    """Tokens that the user made: folded, but not split any further."""
    given = _encode(token_lists)
    folded = fold(given.words).dictionary_encode()
    return Tokens(folded.indices.to_numpy()[given.ids], given.offsets, folded.dictionary)


def _split(texts: pa.StringArray) -> pa.ListArray:
    """Split at white space, without the empty tokens that Arrow leaves at either end."""
    lists = pc.ascii_split_whitespace(texts)
    tokens = lists.flatten()
    keep = is_filled(tokens)
    kept_before = np.concatenate([[0], np.cumsum(keep)]).astype(np.int32)
    return pa.ListArray.from_arrays(kept_before[lists.offsets.to_numpy()], tokens.filter(keep))


def _encode(lists: pa.ListArray) -> Tokens:
    encoded = lists.flatten().fill_null("").dictionary_encode()
    return Tokens(encoded.indices.to_numpy(), lists.offsets.to_numpy(), encoded.dictionary)
