"""The function words of each language."""

import functools
import runpy
import tomllib
from collections.abc import Iterable
from importlib import metadata, resources
from typing import Any

import stopwordsiso

from seedtopic.core.text.tokenizer import fold

_ENGLISH_EXTRA = "aren couldn did didn does doesn don hadn hasn haven isn ll shouldn ve wasn weren wouldn"
# Snowball's lists hold only function words, where stopwordsiso's hold "money" and "war" too.
_IN_BM25S = {
    "da": "DANISH",
    "de": "GERMAN",
    "es": "SPANISH",
    "fr": "FRENCH",
    "it": "ITALIAN",
    "nl": "DUTCH",
    "no": "NORWEGIAN",
    "pt": "PORTUGUESE",
    "ru": "RUSSIAN",
    "sv": "SWEDISH",
    "tr": "TURKISH",
}
# Malay's own list is the commonest words of a business newspaper. The other two have none.
_BORROWED = {"ms": "id", "bs": "hr", "sr": "hr"}


@functools.cache
def stop_words(code: str) -> frozenset[str]:
    """There are none for a language that no library has a list for."""
    code = _BORROWED.get(code, code)
    table = resources.files(__package__).joinpath("topical_words.toml").read_text(encoding="utf-8")
    topical = tomllib.loads(table).get(code, "").split()
    return frozenset(map(fold, _library_list(code))) - frozenset(map(fold, topical))


@functools.cache
def first_edition_stop_words(code: str) -> frozenset[str]:
    """A stemmer leaves stop words alone, so a saved model's stems depend on the list of its day."""
    return stop_words(code) if code == "en" else frozenset(map(fold, stopwordsiso.stopwords(code)))


def _library_list(code: str) -> Iterable[str]:
    if code == "en":
        lists = _lists_in("scikit-learn", "sklearn/feature_extraction/_stop_words.py")
        return lists["ENGLISH_STOP_WORDS"] | set(_ENGLISH_EXTRA.split())
    if code in _IN_BM25S:
        return _lists_in("bm25s", "bm25s/stopwords.py")[f"STOPWORDS_{_IN_BM25S[code]}"]
    return stopwordsiso.stopwords(code)


def _lists_in(distribution: str, file: str) -> dict[str, Any]:
    """The file is run alone: importing its package would take longer than a small fit."""
    return runpy.run_path(str(metadata.distribution(distribution).locate_file(file)))
