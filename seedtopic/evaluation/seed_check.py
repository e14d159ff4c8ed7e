"""What can be said about seeds before any training."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.descriptions import description_words
from seedtopic.core.seeds import Seed, Seeds, near_matches
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.literals import EXACT, Literals, is_exact, is_literal
from seedtopic.core.text.patterns import Matcher, Patterns, find_patterns
from seedtopic.core.text.stop_lists import stop_words
from seedtopic.core.text.vocabulary import Vocabulary

_FEWEST_TELLING_DOCUMENTS = 4


@dataclass
class CheckedSeed:
    seed: str
    documents: int
    missing: str | None = None
    """Why no document has it."""
    near: list[str] = field(default_factory=list)
    """Words of the corpus that are close to a missing seed, or else the forms that it matches."""
    read_as: str | None = None
    """How it was understood, where that is not plain from how it was typed."""
    too_common: bool = False
    leans_to: str | None = None
    """Another topic, whose seeds it meets far more often than its own topic's."""
    shared_with: list[str] = field(default_factory=list)


@dataclass
class CheckedTopic:
    topic: str
    documents: int
    seeds: list[CheckedSeed]


@dataclass
class Overlap:
    topics: tuple[str, str]
    share: float
    """Of the smaller topic's documents, the share that also hold a seed of the other."""


@dataclass
class SeedCheck:
    documents: int
    coverage: float
    """The share of documents that hold a seed."""
    language: str
    topics: list[CheckedTopic]
    overlaps: list[Overlap]


def check_seeds(counts: Counts, seeds: Seeds) -> SeedCheck:
    derived = description_words(seeds, counts)
    seeds = seeds.with_derived(derived)
    terms = Vocabulary(seeds.terms, counts.rules)
    held = sparse.csr_array(terms.align(counts) > 0, dtype=np.float32)
    membership = (seeds.weights(terms) > 0).astype(np.float32)
    holders, hits = held.tocsc(), held @ sparse.csr_array(membership)
    covers = sparse.csc_array(hits > 0, dtype=np.float64)
    sizes, names, checker = covers.sum(axis=0), list(seeds.topics), _Checker(counts, seeds)

    topics = []
    for topic, name in enumerate(names):
        checked = []
        for seed in seeds.topics[name]:
            position = terms.find(seed.term) or 0
            rows = holders.indices[holders.indptr[position] : holders.indptr[position + 1]]
            checked.append(checker.describe(seed, len(rows)))
            if name in derived and seed.may_describe and not len(rows):
                checked[-1] = CheckedSeed(str(seed), 0, read_as="a description, whose words follow the seeds")
            if seed.weight > 0:
                owners = membership[position]
                checked[-1].shared_with = [names[k] for k in np.flatnonzero(owners) if k != topic]
                met = hits[rows]
                meetings = np.bincount(met.indices[met.data > owners[met.indices]], minlength=len(names))
                lean = _lean(meetings, sizes - owners * (len(rows) - meetings), owners, topic)
                checked[-1].leans_to = None if lean is None else names[lean]
        topics.append(CheckedTopic(name, int(sizes[topic]), checked))
    coverage = float((np.diff(hits.indptr) > 0).mean())
    return SeedCheck(len(counts), coverage, counts.rules.language, topics, _overlaps(covers, names))


@dataclass(frozen=True)
class _Checker:
    counts: Counts
    seeds: Seeds

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.counts.words, self.counts.rules)

    @cached_property
    def spellings(self) -> Patterns:
        return {term: [term] for term in self.seeds.terms} | dict(
            find_patterns(self.seeds.terms, self.counts.rules)
        )

    @cached_property
    def forms(self) -> dict[bool, dict[str, list[int]]]:
        """The words that fit each token, as a seed alone or in a phrase. One search serves all seeds."""
        return {
            alone: self.matcher.forms(
                (
                    token
                    for tokens in self.spellings.values()
                    if (len(tokens) == 1) == alone
                    for token in tokens
                ),
                alone=alone,
            )
            for alone in (True, False)
        }

    def describe(self, seed: Seed, documents: int) -> CheckedSeed:
        checked, rules = CheckedSeed(str(seed), documents), self.counts.rules
        spelling = self.spellings[seed.term]
        checked.read_as = _reading(seed, spelling)
        if documents:
            checked.near = self._forms(seed, spelling)
        else:
            checked.missing, checked.near = self._why_missing(seed, spelling)
        # A seed that is in far more documents than a topic can be expected to have marks none.
        most = min(0.7, max(0.25, 1.5 / len(self.seeds.topics))) * len(self.counts)
        is_stop_word = documents > 0 and seed.term in stop_words(rules.language)
        checked.too_common = is_stop_word or documents > max(most, _FEWEST_TELLING_DOCUMENTS)
        return checked

    def _forms(self, seed: Seed, spelling: Sequence[str]) -> list[str]:
        """The commonest first. There are none if it matches only as it was typed."""
        words, rules = self.counts.words, self.counts.rules
        if is_literal(seed.term, rules):
            return Literals([seed.term], rules).forms(self.counts.source) if "*" in seed.term else []
        forms = {token: self.forms[len(spelling) == 1][token] for token in spelling}
        found = {at for token, some in forms.items() if [words[at] for at in some] != [token] for at in some}
        ranked = (words[at] for at in sorted(found, key=lambda at: (-self.counts.spread[at], at)))
        return [word for word in ranked if "*" not in word and " " not in word and word != seed.term]

    def _why_missing(self, seed: Seed, spelling: Sequence[str]) -> tuple[str, list[str]]:
        absent = [token for token in spelling if not self.matcher.fits(token).any()]
        if not absent and (len(spelling) == 1 or self.seeds.is_inside_another(seed.term)):
            return "it never occurs outside a longer seed", []
        if not absent:
            return "its words occur, but never in a row", []
        near = near_matches(absent[0], self.counts.words)
        if len(spelling) > 1:
            return f"no document has the word {absent[0]!r}", near
        return "no word fits the wildcard" if "*" in absent[0] else "no document has this word", near


def _reading(seed: Seed, spelling: Sequence[str]) -> str | None:
    ways = []
    if is_exact(seed.term):
        ways.append(f"{seed.term.removeprefix(EXACT)!r} in this letter case only")
    elif (tokens := " ".join(spelling)).casefold() != seed.typed.casefold():
        ways.append(repr(tokens))
    if seed.weight < 0:
        ways.append("a negative seed, which rules the topic out")
    return ", and ".join(ways) or None


def _lean(
    meetings: NDArray[np.intp], sizes: NDArray[np.floating], owners: NDArray[np.float32], topic: int
) -> int | None:
    """`meetings` counts the seed's documents that hold other seeds of each topic, and `sizes` all that do."""
    if sizes[topic] < _FEWEST_TELLING_DOCUMENTS:
        return None
    rates = meetings / (sizes + 10)
    rival = int(np.where(owners > 0, -1, rates).argmax())
    own_rate = (meetings[topic] + 1) / (sizes[topic] + 10)
    is_clear = (
        not owners[rival] and meetings[rival] >= _FEWEST_TELLING_DOCUMENTS and rates[rival] > 2 * own_rate
    )
    return rival if is_clear else None


def _overlaps(covers: sparse.csc_array, names: list[str]) -> list[Overlap]:
    """Pairs of topics that share half of the smaller one's documents, and more than chance would give."""
    together, found = (covers.T @ covers).toarray(), []
    for a, b in combinations(range(len(names)), 2):
        smaller, larger = sorted([together[a, a], together[b, b]])
        chance = larger / covers.shape[0]
        if smaller and (share := together[a, b] / smaller) >= max(0.5, (1 + 2 * chance) / 3):
            found.append(Overlap((names[a], names[b]), float(share)))
    return sorted(found, key=lambda overlap: -overlap.share)
