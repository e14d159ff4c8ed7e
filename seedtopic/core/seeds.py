"""Seeds: their syntax, and their places in a vocabulary."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from seedtopic.core.names import name_key
from seedtopic.core.text.literals import DOTLESS_I, EXACT, is_exact
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.stop_lists import stop_words
from seedtopic.core.text.tokenizer import CJK_RUN, ENTITY, fold
from seedtopic.core.text.vocabulary import Vocabulary
from seedtopic.errors import SeedTopicError, quoted, warn

EXAMPLE = '{"billing": ["invoice", "refund"], "delivery": ["parcel", "late"]}'
_MOST_SUGGESTIONS = 50  # each one scans the vocabulary
_MINUS_SIGNS = ("-", "!", "\u2010", "\u2011", "\u2013", "\u2014", "\u2212", "\uff0d")  # as editors type them
_MOST_LEVELS = 10
_DESCRIBING_WORDS = 3
_DERIVED_WEIGHT = 0.5
_BETWEEN_SEEDS = re.compile("[,;\t\n\uff0c\uff1b\u3001\u060c\u061b]")  # Chinese and Arabic have their own
_NUMBER = re.compile(r"\s*[-+]?[\d.,]+(e[-+]?\d+)?\s*", re.IGNORECASE)


class Seed(NamedTuple):
    typed: str
    """As the user wrote it, without its sign and weight."""
    term: str
    """In the form in which words are compared."""
    weight: float = 1.0
    """Negative for a word that rules the topic out."""
    is_derived: bool = False
    """Whether it was not typed as a seed, and comes from a description or from labels."""
    is_muted: bool = False
    """Whether labels have contradicted it. It then counts as an ordinary word."""

    @property
    def may_describe(self) -> bool:
        """Whether it is long enough to be a sentence."""
        words = len(self.term.split()) + sum(map(len, CJK_RUN.findall(self.term))) // 3
        return self.weight > 0 and words >= _DESCRIBING_WORDS and not is_exact(self.term)

    @classmethod
    def parse(cls, text: str, edition: int = TextRules.edition) -> "Seed":
        """`word`, `word^2` for a weight, `-word` for a negative seed, or `=Word` for its exact case."""
        word, caret, number = text.strip().rpartition("^") if "^" in text else (text.strip(), "", "1")
        try:
            weight = float(number)
        except ValueError:
            weight = math.nan
        if not (math.isfinite(weight) and 1e-3 <= abs(weight) <= 1e3):
            raise SeedTopicError(
                f"the weight of {word!r} must be a number from 0.001 to 1000, not {number!r}"
            )
        if word.startswith(("-", "!") if edition == 1 else _MINUS_SIGNS):
            word, weight = word[1:], -abs(weight)
        term = _term(word.strip(), edition)
        if not regex.search(r"[\w\p{So}]", term) and ("*" in term or caret or weight < 0):
            raise SeedTopicError(f"{text!r} holds no word")
        return cls(word.strip(), term, weight if weight > 0 else -1)

    def __str__(self) -> str:
        return f"-{self.typed}" if self.weight < 0 else self.typed + f"^{self.weight:g}" * (self.weight != 1)


class Revision(NamedTuple):
    """What labels changed in each topic's seeds."""

    muted: dict[str, list[str]]
    added: dict[str, list[str]]
    """A topic that has no seeds yet is new."""


@dataclass(frozen=True)
class Seeds:
    """Each topic's seeds, in the user's order. There are no topics where a model takes no seeds."""

    topics: dict[str, list[Seed]]

    @classmethod
    def parse(cls, topics: Any, edition: int = TextRules.edition) -> "Seeds":
        """`edition` is that of the text rules, for the seeds of a saved model."""
        if topics is None:
            return cls({})
        if not isinstance(topics, Mapping) or not topics:
            raise SeedTopicError(f"Seeds must map topic names to lists of words, such as {EXAMPLE}.")
        named = without_repeats(_flattened(topics))
        return cls({name: _seeds_of(name, words, edition) for name, words in named.items()})

    def as_typed(self) -> dict[str, list[str]]:
        """Without the topics that only labels named."""
        typed = {
            name: [str(seed) for seed in own if not seed.is_derived] for name, own in self.topics.items()
        }
        return {name: own for name, own in typed.items() if own}

    def revised(self, revision: Revision) -> "Seeds":
        topics = {
            name: [seed._replace(is_muted=seed.typed in revision.muted.get(name, ())) for seed in own]
            for name, own in self.topics.items()
        }
        for name, words in revision.added.items():
            topics[name] = [
                *topics.get(name, ()),
                *(Seed(word, word, _DERIVED_WEIGHT, True) for word in words),
            ]
        return Seeds(topics)

    @property
    def descriptions(self) -> list[list[str]]:
        """Each topic's seeds and sentences as they were typed, or else the words that were found for it."""
        counting = (
            [seed for seed in own if seed.weight > 0 and not seed.is_muted] for own in self.topics.values()
        )
        return [[s.typed for s in own if not s.is_derived] or [s.typed for s in own] for own in counting]

    def with_derived(self, words: Mapping[str, Sequence[str]]) -> "Seeds":
        """With these words from each topic's descriptions, in place of any earlier ones."""
        return Seeds(
            {
                name: [seed for seed in own if not seed.is_derived]
                + [Seed(word, word, _DERIVED_WEIGHT, True) for word in words.get(name, ())]
                for name, own in self.topics.items()
            }
        )

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(seed.term for seeds in self.topics.values() for seed in seeds))

    def located(self, name: str, vocabulary: Vocabulary, negative: bool = False) -> dict[int, Seed]:
        """A topic's seeds that the vocabulary has, by position."""
        found: dict[int, Seed] = {}
        for seed in self.topics.get(name, ()):
            is_wanted = (seed.weight < 0) == negative and not seed.is_muted
            if is_wanted and (position := vocabulary.find(seed.term)) is not None:
                found.setdefault(position, seed)
        return found

    def weights(self, vocabulary: Vocabulary, negative: bool = False) -> NDArray[np.float32]:
        """Words x topics: each seed's weight, as a share of the largest in its topic."""
        table = np.zeros((len(vocabulary), len(self.topics)), np.float32)
        for topic, name in enumerate(self.topics):
            seeds = self.located(name, vocabulary, negative)
            weights = np.abs([seed.weight for seed in seeds.values()])
            table[list(seeds), topic] = weights / weights.max(initial=1e-3)
        return table

    def ranks(self, vocabulary: Vocabulary) -> NDArray[np.float32]:
        """Words x topics: each seed's place among its topic's usable seeds, from 1. Other words have 1."""
        table = np.ones((len(vocabulary), len(self.topics)), np.float32)
        for topic, name in enumerate(self.topics):
            seeds = self.located(name, vocabulary)
            # The order of a sentence's words says nothing, so they share the last place.
            typed = sum(not seed.is_derived for seed in seeds.values())
            table[list(seeds), topic] = np.arange(1, len(seeds) + 1).clip(max=typed + 1)
        return table

    def is_inside_another(self, term: str) -> bool:
        return any(f" {term} " in f" {other} " for other in self.terms if other != term)

    def report_missing(
        self, vocabulary: Vocabulary, corpus_words: Sequence[str], reads_descriptions: bool = False
    ) -> None:
        """Warn of each seed that the corpus lacks. A topic that is left with nothing to go on is an error."""
        missing = [term for term in self.terms if vocabulary.find(term) is None]
        near = {term: near_matches(term, corpus_words) for term in missing[:_MOST_SUGGESTIONS]}
        hopeless = []
        for name, seeds in self.topics.items():
            is_described = any(
                seed.is_derived or (reads_descriptions and seed.may_describe) for seed in seeds
            )
            absent = ", ".join(
                repr(seed.typed)
                + " outside a longer seed" * self.is_inside_another(seed.term)
                + (f" (close: {quoted(near[seed.term])})" if near.get(seed.term) else "")
                for seed in seeds
                if seed.term in missing and not (is_described and seed.may_describe)
            )
            if not self.located(name, vocabulary) and not is_described:
                hopeless.append(f"Topic {name!r} has no usable seed: no document contains {absent}.")
            elif absent:
                warn(f"Topic {name!r}: no document contains {absent}. Its other seeds are used.")
        if hopeless:
            raise SeedTopicError(" ".join([*hopeless, "Give each topic a word that the documents use."]))

    def report_twins(self, vocabulary: Vocabulary) -> None:
        """Warn of topics whose usable seeds are the same."""
        owners: dict[frozenset[tuple[int, float]], str] = {}
        for name in self.topics:
            seeds = self.located(name, vocabulary) | self.located(name, vocabulary, negative=True)
            owner = owners.setdefault(frozenset((at, seed.weight) for at, seed in seeds.items()), name)
            if seeds and owner != name:
                warn(
                    f"Topics {owner!r} and {name!r} have the same usable seeds, so nothing tells them apart."
                )


def near_matches(term: str, words: Sequence[str]) -> list[str]:
    matches = process.extract(
        fold(term.replace("*", "").lstrip(EXACT)), words, scorer=fuzz.ratio, limit=4, score_cutoff=75
    )
    return [word for word, _, _ in matches if word != term][:3]


def split_seeds(text: str) -> list[str]:
    """The seeds in a list that was typed as one string."""
    words = (word.strip().strip("\"'\u201c\u201d") for word in _BETWEEN_SEEDS.split(text))
    return [word for word in words if word]


def without_repeats(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    pairs = list(pairs)
    times = Counter(name_key(name) for name, _ in pairs)
    if repeated := dict.fromkeys(name for name, _ in pairs if times[name_key(name)] > 1):
        raise SeedTopicError(f"The name {quoted(repeated)} appears more than once. Merge or rename them.")
    return dict(pairs)


def _term(word: str, edition: int) -> str:
    if edition > 1:
        is_acronym = len(word) in (2, 3) and word.isupper() and word.lower() in stop_words("en")
        if is_acronym or is_exact(word):
            return EXACT + " ".join(unicodedata.normalize("NFKC", word.removeprefix(EXACT)).split())
        word = " ".join(map(_with_turkish_capitals_folded, word.split()))
    return " ".join(map(fold, word.split()))


def _with_turkish_capitals_folded(word: str) -> str:
    is_turkish = DOTLESS_I in word and not word.startswith(ENTITY)
    return word.replace("I", DOTLESS_I) if is_turkish else word


def _flattened(topics: Mapping[Any, Any], parents: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Each topic with its words. A nested topic is named by its path, as `sport/football`."""
    if len(parents) == _MOST_LEVELS:
        raise SeedTopicError(f"The topics are nested too deeply. Use at most {_MOST_LEVELS} levels.")
    for name, words in topics.items():
        path = (*parents, _checked_name(name))
        groups = words if isinstance(words, list) and words else [words]
        if all(map(_holds_topics, groups)):
            yield from (topic for group in groups for topic in _flattened(group, path))
        else:
            yield "/".join(path), words


def _holds_topics(value: Any) -> bool:
    """A mapping holds either topics with their words, or words with their weights."""
    return isinstance(value, Mapping) and bool(value) and not any(map(_is_weight, value.values()))


def _is_weight(value: Any) -> bool:
    return bool(_NUMBER.fullmatch(value)) if isinstance(value, str) else not isinstance(value, Iterable)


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


def _seeds_of(name: str, words: Any, edition: int) -> list[Seed]:
    seeds: dict[str, Seed] = {}
    for text in _as_texts(name, words):
        try:
            seed = Seed.parse(text, edition)
        except SeedTopicError as error:
            raise SeedTopicError(f"Topic {name!r}: {error}.") from None
        if seed.term and seeds.setdefault(seed.term, seed).weight != seed.weight:
            raise SeedTopicError(
                f"Topic {name!r} has {seed.typed!r} twice, with different weights. Keep one."
            )
    if not any(seed.weight > 0 for seed in seeds.values()):
        raise _needs_words(name)
    return list(seeds.values())


def _as_texts(name: str, words: Any) -> list[str]:
    """From one string, a list, a mapping of words to weights, or a list that holds such mappings."""
    if isinstance(words, str):
        return split_seeds(words)
    if isinstance(words, Mapping):
        if not all(isinstance(weight, str) or _is_weight(weight) for weight in words.values()):
            raise SeedTopicError(
                f"Topic {name!r} has both seeds and subtopics. Give its seeds a subtopic too."
            )
        return [f"{word}^{weight}" for word, weight in words.items()]
    if not isinstance(words, Iterable):
        raise _needs_words(name)
    items = sorted(words, key=str) if isinstance(words, set | frozenset) else list(words)
    if not all(isinstance(item, str | Mapping) for item in items):
        raise _needs_words(name)
    return [
        text for item in items for text in ([str(item)] if isinstance(item, str) else _as_texts(name, item))
    ]


def _needs_words(name: str) -> SeedTopicError:
    return SeedTopicError(f"Topic {name!r} needs a list of one or more words that mark it, as in {EXAMPLE}.")
