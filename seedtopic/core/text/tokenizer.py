"""Split text into tokens.

Only the cut at white space sees every token. The costly rules run once for each distinct piece.
"""

import html
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from numpy.typing import NDArray

from seedtopic.core.text.strings import Strings

ENTITY = "ENTITY/"
"""A piece that starts with this names an entity. It stays whole, and keeps its letter case."""
Splitter = Callable[[str], Sequence[str]]
"""From a piece of text without white space to its folded tokens."""

# RE2 syntax. A tag needs no attributes or real ones, so that "a <b and c> d" stays text.
_MARKUP = (
    r"(?is)<(?:script|style)\b[^<>]*>.*?</(?:script|style)>|<!--.*?-->|<!doctype[^<>]*>"
    r"|</?[a-z][a-z0-9:]*(?:\s[^<>=]*=[^<>]*)?\s*/?>"
)
_MARK = "\ufdd0"  # Unicode sets it aside for a program's own use
_NOT_TEXT = regex.compile(r"(?:https?://|\bwww\.)[!-~]+|\x1b\[[0-9;]*m")
_PUNCTUATION = ",.;:!?()[]\"'"
_ESCAPE = regex.compile(r"&#?\w{1,32};")
_INVISIBLE = regex.compile(r"[\u00ad\u200c\u200d\ufe00-\ufe0f]|(?<=i)\u0307")
_LETTERS = r"[[\p{L}\p{N}\p{M}_]--[%s]]"
_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc"
_WORD = r"\b(?:c\+\+|[cf]#)|\p{Latin}{2,}-\d+\b(?!-\d)|%s"
# Han is written without spaces, so each character is a token unless a segmenter takes the run.
_TOKEN = regex.compile(
    _WORD % rf"\p{{Han}}|\p{{Hiragana}}+|[\p{{Katakana}}\u30fc]+|{_LETTERS % _CJK}+", regex.V1
)
_TOKEN_OR_RUN = regex.compile(_WORD % rf"[{_CJK}]+|{_LETTERS % _CJK}+", regex.V1)
CJK_RUN = regex.compile(f"[{_CJK}]+")
# RE2 syntax. Without any of these, a piece's tokens are its runs of ASCII letters, digits and underscores.
_SPECIAL = r"(?i)[^\x00-\x1a\x1c-\x7f]|&#?\w+;|://|www\.|^entity/|c\+\+|[cf]#|[a-z]-\d"
_PLAIN_BYTES = regex.sub(rb"\W", b" ", bytes(range(256)), flags=regex.ASCII).lower()
_FEWEST_FOR_ARROW = 200  # pieces; for fewer, its calls cost more than they save
# Numbers, with or without an ordinal's ending, and single letters of an alphabet with case.
_NOT_A_WORD = regex.compile(r"^(?:\PL*|_*\p{Ll}_*|[0-9]+(?:st|nd|rd|th|am|pm))$")


@dataclass(frozen=True)
class Tokens:
    """Documents as one run of token ids. Document `d` is `ids[offsets[d]:offsets[d + 1]]`."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int32]
    words: Sequence[str]


def fold(word: str) -> str:
    """The form in which words are compared: NFKC, lower case, no invisible characters."""
    if word.startswith(ENTITY):
        return word
    return word.lower() if word.isascii() else _INVISIBLE.sub("", unicodedata.normalize("NFKC", word).lower())


def keep_whole(piece: str) -> Sequence[str]:
    return [fold(piece)] if piece else []


def split_spaces(piece: str) -> Sequence[str]:
    """Split at the white space outside ASCII, such as a no-break space."""
    return [fold(part) for part in piece.split()]


def split_words(piece: str, segment: Splitter | None = None) -> Sequence[str]:
    """Split at anything but letters, digits and marks. `segment` splits runs of Chinese or Japanese."""
    if (bare := piece.strip(_PUNCTUATION)).isalnum() and bare.isascii():
        return (bare.lower(),)
    if piece.startswith(ENTITY):
        return split_spaces(piece)
    text = _NOT_TEXT.sub(" ", fold(_ESCAPE.sub(lambda escape: html.unescape(escape[0]), piece)))
    if segment is None:
        return _TOKEN.findall(text)
    runs = _TOKEN_OR_RUN.findall(text)
    return [token for run in runs for token in (segment(run) if CJK_RUN.match(run) else [run])]


def without_markup(texts: pa.StringArray) -> pa.StringArray:
    data = texts.buffers()[2]
    has_tags = data is not None and (np.frombuffer(data, np.uint8) == ord("<")).any()
    return pc.replace_substring_regex(texts, _MARKUP, " ") if has_tags else texts


def blank_markup(texts: pa.StringArray) -> list[str]:
    """With a space for each character that `without_markup` drops, so that the others keep their places."""
    # Arrow cannot say where it matched, so it sets each match between two marks that no text needs.
    marked = pc.replace_substring_regex(
        pc.replace_substring(texts, _MARK, " "), _MARKUP, rf"{_MARK}\0{_MARK}"
    )
    return [
        "".join(" " * len(part) if place % 2 else part for place, part in enumerate(text.split(_MARK)))
        for text in marked.to_pylist()
    ]


def is_word(tokens: pa.StringArray) -> NDArray[np.bool_]:
    if len(tokens) < _FEWEST_FOR_ARROW:  # it would compile the pattern anew, in a millisecond
        return np.array([not _NOT_A_WORD.fullmatch(token) for token in tokens.to_pylist()], bool)
    is_plain = pc.and_(pc.utf8_is_alpha(tokens), pc.greater(pc.utf8_length(tokens), 1))
    rest = pc.invert(is_plain)
    matches = pc.match_substring_regex(tokens.filter(rest), _NOT_A_WORD.pattern)
    return pc.replace_with_mask(is_plain, rest, pc.invert(matches)).to_numpy(zero_copy_only=False)


def tokenize(texts: pa.StringArray, split: Splitter) -> Tokens:
    pieces = _cut_after_spaces(texts)
    return refine(pieces, lambda distinct: split_each(pc.ascii_trim_whitespace(distinct), split))


def _cut_after_spaces(texts: pa.StringArray) -> pa.ListArray:
    """Each piece keeps the white space at its end, and so stays where it is. A split would copy it."""
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    data, bounds = data[bounds[0] : bounds[-1]], bounds - bounds[0]
    codes, is_start = np.frombuffer(data, np.uint8), np.empty(len(data) + 1, bool)
    np.less_equal(codes - ord("\t"), ord("\r") - ord("\t"), out=is_start[1:])  # lower codes wrap around
    is_start[1:] |= codes == ord(" ")
    is_start[bounds] = True
    starts = np.flatnonzero(is_start).astype(np.int32)
    pieces = pa.StringArray.from_buffers(len(starts) - 1, pa.py_buffer(starts), data)
    return pa.ListArray.from_arrays(np.searchsorted(starts, bounds).astype(np.int32), pieces)


def refine(pieces: pa.ListArray, split_all: Callable[[pa.StringArray], pa.ListArray]) -> Tokens:
    """Split each document's pieces further, each distinct one once. The words come out alphabetically."""
    flat = pieces.flatten()
    encoded = (flat.fill_null("") if flat.null_count else flat).dictionary_encode()
    inside = split_all(encoded.dictionary)
    words, ids = numbered(inside.flatten())
    found = pa.ListArray.from_arrays(inside.offsets, ids).take(encoded.indices)
    return Tokens(found.values.to_numpy(), found.offsets.to_numpy()[pieces.offsets.to_numpy()], words)


def numbered(tokens: pa.StringArray) -> tuple[Strings, NDArray[np.int32]]:
    """The distinct words in alphabetical order, and each token's place among them."""
    encoded = tokens.dictionary_encode()
    order = pc.array_sort_indices(encoded.dictionary).to_numpy()
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return Strings(encoded.dictionary.take(order)), places.take(encoded.indices.to_numpy())


def split_each(pieces: pa.StringArray, split: Splitter) -> pa.ListArray:
    """The tokens of each piece. Arrow takes those pieces for which `split_words` needs no special rule."""
    if split is not split_words or len(pieces) < _FEWEST_FOR_ARROW:
        return _as_lists(map(split, pieces.to_pylist()))
    is_special = pc.match_substring_regex(pieces, _SPECIAL)
    special = _as_lists(map(split, pieces.filter(is_special).to_pylist()))
    validity, offsets, data = pieces.buffers()
    blanked = pa.py_buffer(data.to_pybytes().translate(_PLAIN_BYTES))
    blanked = pa.Array.from_buffers(
        pa.string(), len(pieces), [validity, offsets, blanked], offset=pieces.offset
    )
    trimmed = pc.ascii_trim_whitespace(blanked)
    # Arrow would find one empty token in an empty string, and finds none in a missing one.
    plain = pc.ascii_split_whitespace(pc.if_else(pc.equal(trimmed, ""), None, trimmed))
    choices = np.arange(len(pieces))
    choices[is_special.to_numpy(zero_copy_only=False)] = len(pieces) + np.arange(len(special))
    return pa.concat_arrays([plain, special]).take(choices)


def _as_lists(lists: Iterable[Sequence[str]]) -> pa.ListArray:
    return pa.array(lists, pa.list_(pa.string()))
