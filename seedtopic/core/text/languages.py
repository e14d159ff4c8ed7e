"""What depends on the language: detection, stop words, stemming and segmentation."""

import functools
from collections.abc import Callable

import chardet
import stopwordsiso
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from seedtopic.core.text.tokenizer import Splitter, fold, split_words
from seedtopic.errors import SeedTopicError, import_extra

# The English list of stopwordsiso holds words such as "computer" and "research", so English starts
# from scikit-learn's, less its own few words that can name a topic.
_TOPICAL = {"amount", "bill", "fire", "interest", "mill", "system"}
_CONTRACTIONS = "aren couldn didn doesn don hadn hasn haven isn ll shouldn ve wasn weren wouldn"
_ENGLISH = (ENGLISH_STOP_WORDS - _TOPICAL) | {"did", "does", *_CONTRACTIONS.split()}
_SNOWBALL = {
    "ar": "Arabic",
    "da": "Danish",
    "de": "German",
    "en": "English",
    "es": "Spanish",
    "fi": "Finnish",
    "fr": "French",
    "hu": "Hungarian",
    "it": "Italian",
    "nl": "Dutch",
    "no": "Norwegian",
    "pt": "Portuguese",
    "ro": "Romanian",
    "ru": "Russian",
    "sv": "Swedish",
}
SEGMENTED = ("zh", "ja")
WITHOUT_SPACES = ("th", "lo", "km", "my")
"""Written without spaces, and with no segmenter here."""


def language_code(language: object) -> str:
    """An ISO 639-1 code from a tag such as `de` or `pt-BR`, or else `auto` or `none`."""
    code = str(language).lower().replace("_", "-").partition("-")[0]
    if code not in ("auto", "none") and not stopwordsiso.has_lang(code):
        codes = ", ".join(sorted(stopwordsiso.langs()))
        raise SeedTopicError(
            f"There are no stop words for the language {language!r}. Use auto, none, or one of {codes}."
        )
    return code


def detect_language(sample: str) -> str:
    # chardet knows English at once, which spares most fits the second that the better model takes to load.
    if chardet.detect(sample.encode(errors="replace"))["language"] in ("en", None):
        return "en"
    import py3langid

    found = py3langid.classify(sample)[0]
    code = {"nb": "no", "nn": "no", "yue": "zh", "wuu": "zh"}.get(found, found)
    if code in (*SEGMENTED, *WITHOUT_SPACES):
        return code
    # A few words can pass for any language, so its stop words must be there too.
    tokens = [token for piece in sample.split() for token in split_words(piece)]
    theirs, english = (sum(token in stop_words(c) for token in tokens) for c in (code, "en"))
    return code if theirs > max(english, 2, len(tokens) / 20) else "en"


@functools.cache
def stop_words(code: str) -> frozenset[str]:
    return frozenset(map(fold, _ENGLISH if code == "en" else stopwordsiso.stopwords(code)))


@functools.cache
def stemmer(code: str) -> Callable[[str], str]:
    """Snowball, for plain words. Stop words stay as they are, so that they merge with no other word."""
    if code not in _SNOWBALL:
        raise SeedTopicError(
            f"There is no stemmer for the language {code!r}. Leave out --stem, or use one of "
            f"{', '.join(_SNOWBALL)}."
        )
    from nltk.stem import snowball  # slow to import

    stem, stopped = getattr(snowball, f"{_SNOWBALL[code]}Stemmer")().stem, stop_words(code)
    return functools.lru_cache(500_000)(
        lambda word: f"{stem(word)}~" if word.isalpha() and len(word) > 1 and word not in stopped else word
    )


@functools.cache
def segmenter(code: str) -> Splitter:
    if code == "zh":
        return import_extra("rjieba", "chinese", "Splitting Chinese into words").cut
    tokenize = (
        import_extra("janome.tokenizer", "japanese", "Splitting Japanese into words").Tokenizer().tokenize
    )
    return lambda run: [token.base_form for token in tokenize(run)]
