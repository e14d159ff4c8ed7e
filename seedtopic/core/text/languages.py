"""Languages: their codes, their detection and their stemmers."""

import functools
import logging
from collections.abc import Callable
from typing import Any

import chardet
import regex
import stopwordsiso

from seedtopic.core.text.stop_lists import stop_words
from seedtopic.core.text.tokenizer import split_words
from seedtopic.errors import SeedTopicError

logger = logging.getLogger(__name__)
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
STEM_MARK = "~"
_NORWEGIAN = ("nb", "nn")
_SURE, _WORTH_NAMING = 0.9, 0.1
_LARGE_LANGUAGE_ODDS = 3
"""Spanish is far likelier than Galician before any text is seen. Those with a stemmer count as large."""


def language_code(language: object) -> str:
    """An ISO 639-1 code from a tag such as `de` or `pt-BR`, or else `auto` or `none`."""
    code = str(language).lower().replace("_", "-").partition("-")[0]
    code = "no" if code in _NORWEGIAN else code
    if code in ("auto", "none") or stopwordsiso.has_lang(code) or code in _identifier().nb_classes:
        return code
    codes = ", ".join(sorted({*stopwordsiso.langs(), *_identifier().nb_classes}))
    raise SeedTopicError(f"There is no language {language!r}. Use auto, none, or one of {codes}.")


def detect_language(sample: str) -> str:
    """The log says how sure that is. A sample that shows no language is read as English."""
    if not (likely := _likely_languages(sample)):
        logger.info("Language: not detected, so English is assumed (--language sets another)")
        return "en"
    code, *rivals = likely
    doubt = f", though it may be {' or '.join(rivals)}" if rivals else ""
    lack = "" if stop_words(code) else ", with no stop words"
    logger.info("Language: %s (detected%s%s; --language sets another)", code, doubt, lack)
    return code


def likeliest_language(sample: str) -> str:
    """What `detect_language` gives, without a word in the log."""
    return [*_likely_languages(sample), "en"][0]


def _likely_languages(sample: str) -> list[str]:
    letters = sum(map(len, regex.findall(r"\p{L}+", sample)))
    if not letters:
        return []
    is_latin = sum(map(len, regex.findall(r"\p{Latin}+", sample))) > 0.8 * letters
    # chardet knows English at once, which spares most fits the second that the better model takes to load.
    if is_latin and chardet.detect(sample.encode(errors="replace"))["language"] == "en":
        return ["en"]
    chances = {"no" if code in _NORWEGIAN else code: p for code, p in _identifier().rank(sample)[4::-1]}
    ranked = sorted(chances, key=lambda c: -chances[c] * (_LARGE_LANGUAGE_ODDS if c in _SNOWBALL else 1))
    best, rivals = ranked[0], [code for code in ranked[1:] if chances[code] >= _WORTH_NAMING]
    if not is_latin or chances[best] >= _SURE:
        return [best, *rivals]
    # A few words in Latin letters can pass for any language, so its function words must be there too.
    tokens = [token for piece in sample.split() for token in split_words(piece)]
    theirs, english = (sum(token in stop_words(code) for token in tokens) for code in (best, "en"))
    return [best, *rivals] if theirs > 2 and (best == "en" or theirs > english) else []


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Those with longer codes are dialects and creoles, which would take votes from their relatives.
    identifier.set_languages(sorted({code for code in identifier.nb_classes if len(code) == 2}))
    return identifier


@functools.cache
def stemmer(code: str, left_alone: frozenset[str]) -> Callable[[str], str]:
    """Snowball, for plain words. Stop words are left alone, so that they merge with no other word."""
    if code not in _SNOWBALL:
        raise SeedTopicError(
            f"There is no stemmer for the language {code!r}. Leave out --stem, or set --language to one of "
            f"{', '.join(_SNOWBALL)}."
        )
    from nltk.stem import snowball  # slow to import

    stem = getattr(snowball, f"{_SNOWBALL[code]}Stemmer")().stem
    return functools.lru_cache(500_000)(
        lambda word: (
            stem(word) + STEM_MARK if word.isalpha() and len(word) > 1 and word not in left_alone else word
        )
    )
