"""Stop words by language."""

import functools

import pyarrow as pa
import stopwordsiso
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from seedtopic.core.text.tokenizer import as_strings, fold
from seedtopic.errors import SeedTopicError

# The English list of stopwordsiso holds words such as "computer" and "research", so English starts
# from scikit-learn's, less its own few words that can name a topic.
_TOPICAL = {"amount", "bill", "fire", "interest", "mill", "system"}
_CONTRACTIONS = "aren couldn didn doesn don hadn hasn haven isn ll shouldn ve wasn weren wouldn"
_ENGLISH = (ENGLISH_STOP_WORDS - _TOPICAL) | {"did", "does", *_CONTRACTIONS.split()}


@functools.cache
def stop_words(language: str) -> pa.StringArray:
    """The folded stop words for an ISO 639-1 code such as `de` or `pt-BR`. `none` has none."""
    code = language.lower().replace("_", "-").partition("-")[0]
    if code == "none":
        return as_strings([])
    if not stopwordsiso.has_lang(code):
        codes = ", ".join(sorted(stopwordsiso.langs()))
        raise SeedTopicError(
            f"There are no stop words for the language {language!r}. Use none, or one of {codes}."
        )
    return fold(as_strings(sorted(_ENGLISH if code == "en" else stopwordsiso.stopwords(code))))
