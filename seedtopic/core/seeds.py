"""Seeds: read them, check them, and find them in a vocabulary."""

import json
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from seedtopic.core.files.decoding import read_text
from seedtopic.core.text.counting import Phrases
from seedtopic.core.text.tokenizer import as_strings, fold, split_words
from seedtopic.core.text.vocabulary import Vocabulary
from seedtopic.errors import SeedTopicError, SeedTopicWarning, quoted

_EXAMPLE = '{"billing": ["invoice", "refund"], "delivery": ["parcel", "late"]}'
_MOST_SUGGESTIONS = 20  # each one scans the vocabulary


@dataclass(frozen=True)
class Seeds:
    """For each topic, in the user's order, its seeds: the folded term mapped to the word as typed."""

    topics: dict[str, dict[str, str]]

    @classmethod
    def parse(cls, topics: Any) -> "Seeds":
        if not isinstance(topics, Mapping) or not topics:
            raise SeedTopicError(f"Seeds must map topic names to lists of words, such as {_EXAMPLE}.")
        return cls({_checked_name(name): _terms(name, words) for name, words in topics.items()})

    def as_typed(self) -> dict[str, list[str]]:
        return {name: list(seeds.values()) for name, seeds in self.topics.items()}

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(term for seeds in self.topics.values() for term in seeds))

    def phrases(self) -> Phrases:
        """The terms that the tokenizer would take apart, such as "credit card" and "covid-19"."""
        spelled = zip(self.terms, split_words(as_strings(self.terms)).to_pylist(), strict=True)
        return {term: tokens for term, tokens in spelled if tokens not in ([], [term])}

    def mask(self, vocabulary: Vocabulary) -> np.ndarray:
        """Words x topics: 1 where the word is a seed of the topic."""
        mask = np.zeros((len(vocabulary), len(self.topics)), np.float32)
        for topic, seeds in enumerate(self.topics.values()):
            mask[[vocabulary.positions[term] for term in seeds if term in vocabulary.positions], topic] = 1
        return mask

    def report_missing(self, vocabulary: Vocabulary) -> None:
        """Warn of each seed that the corpus lacks. A topic that is left with none is an error."""
        missing = [term for term in self.terms if term not in vocabulary.positions]
        near = {
            term: get_close_matches(term, vocabulary.words, 3, 0.75) for term in missing[:_MOST_SUGGESTIONS]
        }
        hopeless = []
        for name, seeds in self.topics.items():
            absent = [
                repr(typed) + (f" (close: {quoted(near[term])})" if near.get(term) else "")
                for term, typed in seeds.items()
                if term not in vocabulary.positions
            ]
            if len(absent) == len(seeds):
                hopeless.append(
                    f"Topic {name!r} has no usable seed: no document contains {', '.join(absent)}."
                )
            elif absent:
                message = (
                    f"Topic {name!r}: no document contains {', '.join(absent)}. Its other seeds are used."
                )
                warnings.warn(message, SeedTopicWarning, stacklevel=2)
        if hopeless:
            raise SeedTopicError(" ".join([*hopeless, "Give each topic a word that the documents use."]))

    def report_twins(self, vocabulary: Vocabulary) -> None:
        """Warn of topics whose usable seeds are the same."""
        owners: dict[frozenset[str], str] = {}
        for name, seeds in self.topics.items():
            owner = owners.setdefault(frozenset(seeds.keys() & vocabulary.positions.keys()), name)
            if owner != name:
                message = (
                    f"Topics {owner!r} and {name!r} have the same usable seeds, so nothing tells them apart."
                )
                warnings.warn(message, SeedTopicWarning, stacklevel=2)


def read_seeds(path: str | Path) -> dict[str, list[str]]:
    """Read and check a JSON file of seeds."""
    text = read_text(Path(path))
    try:
        return Seeds.parse(json.loads(text, object_pairs_hook=_without_repeats)).as_typed()
    except json.JSONDecodeError as error:
        raise SeedTopicError(
            f"{path}: line {error.lineno} is not valid JSON ({error.msg}). Write seeds like {_EXAMPLE}."
        ) from None
    except SeedTopicError as error:
        raise SeedTopicError(f"{path}: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if repeated := [name for name, times in Counter(name for name, _ in pairs).items() if times > 1]:
        raise SeedTopicError(f"The topic {quoted(repeated)} appears more than once. Merge or rename them.")
    return dict(pairs)


def _checked_name(name: Any) -> str:
    if (
        not isinstance(name, str)
        or not name.strip()
        or any(unicodedata.category(c) in ("Cc", "Cs") for c in name)
    ):
        raise SeedTopicError(f"{name!r} cannot name a topic. Use one line of ordinary text.")
    if re.fullmatch(r"unseeded-\d+", name):
        raise SeedTopicError(f"The name {name!r} is reserved for free topics. Choose another.")
    return name


def _terms(name: str, words: Any) -> dict[str, str]:
    if isinstance(words, set | frozenset):
        words = sorted(words, key=str)
    words = list(words) if isinstance(words, Iterable) and not isinstance(words, str | Mapping) else []
    if not all(isinstance(word, str) for word in words) or not any(word.strip() for word in words):
        raise SeedTopicError(f"Topic {name!r} needs a list of one or more words in quotes, as in {_EXAMPLE}.")
    terms: dict[str, str] = {}
    for word, folded in zip(words, fold(as_strings(words)).to_pylist(), strict=True):
        term = " ".join(folded.split())
        if "*" in term or term.startswith(("-", "!")):
            raise SeedTopicError(
                f"Topic {name!r}: {word!r} looks like a wildcard or negative seed; neither is supported. "
                "List the words that belong to the topic."
            )
        if term:
            terms.setdefault(term, str(word))
    return terms
