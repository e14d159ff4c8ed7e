"""Split the languages in which spaces do not set words apart. Each needs an extra."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from seedtopic.core.text.tokenizer import Splitter, fold, split_words
from seedtopic.errors import import_extra

# Particles, endings, suffixes and the copula, by the start of Kiwi's tags.
_KOREAN_GRAMMAR = ("J", "E", "XS", "VCP", "VX", "Z_")
# NFKC takes these vowels apart, and ICU's dictionaries know them only whole.
_WHOLE_VOWELS = {"\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3"}


class Segmenter(NamedTuple):
    split: Splitter
    is_name: Callable[[str], bool] = lambda word: False
    """Whether a word is the name of a place or a person, whose parts mean nothing."""


@functools.cache
def segmenter(code: str) -> Segmenter:
    return _LOADERS[code]()


def _chinese() -> Segmenter:
    jieba = import_extra("rjieba", "chinese", "Splitting Chinese into words")
    return Segmenter(
        functools.partial(split_words, segment=jieba.cut),
        lambda word: jieba.tag(word)[0][1] in ("ns", "nrt"),
    )


def _japanese() -> Segmenter:
    janome = import_extra("janome.tokenizer", "japanese", "Splitting Japanese into words").Tokenizer()
    return Segmenter(
        functools.partial(split_words, segment=lambda run: [t.base_form for t in janome.tokenize(run)]),
        lambda word: next(janome.tokenize(word)).part_of_speech.split(",")[2] in ("地域", "人名"),
    )


def _korean() -> Segmenter:
    kiwipiepy = import_extra("kiwipiepy", "korean", "Splitting Korean into words")
    kiwi = kiwipiepy.Kiwi(num_workers=1, load_multi_dict=False, load_typo_dict=False)

    def lemmas(word: str) -> list[str]:
        return [part.lemma for part in kiwi.tokenize(word) if not part.tag.startswith(_KOREAN_GRAMMAR)]

    return Segmenter(_after_spaces(lemmas), lambda word: kiwi.tokenize(word)[0].tag == "NNP")


def _thai_and_neighbours() -> Segmenter:
    icu = import_extra("icu4py.breakers", "thai", "Splitting Thai, Lao, Khmer or Burmese into words")

    def words(run: str) -> list[str]:
        for parts, vowel in _WHOLE_VOWELS.items():
            run = run.replace(parts, vowel)
        return list(map(fold, icu.WordBreaker(run, "th")))

    return Segmenter(_after_spaces(words))


def _after_spaces(segment: Splitter) -> Splitter:
    return lambda piece: [
        word for token in split_words(piece) for word in ([token] if token.isascii() else segment(token))
    ]


WITHOUT_SPACES = ("th", "lo", "km", "my")
_LOADERS = {"zh": _chinese, "ja": _japanese, "ko": _korean} | dict.fromkeys(
    WITHOUT_SPACES, _thai_and_neighbours
)
SEGMENTED = tuple(_LOADERS)
