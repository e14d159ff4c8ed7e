"""After training: did each topic stay with its seeds, and which seeds helped?"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.fitted import Fit
from seedtopic.core.seeds import Seed
from seedtopic.core.sparse import membership
from seedtopic.core.text.vocabulary import Vocabulary
from seedtopic.errors import quoted
from seedtopic.evaluation.evidence import Evidence

_LOYAL_SHARE = 1 / 3
# A topic is loose if its seeds are under this share as dense in it as the median topic's are in theirs.
_LOOSE_SHARE = 1 / 4
_FEW_DOCUMENTS = 5
Verdict = Literal["helped", "shared", "vague", "misled", "missing", "negative", "describes"]
TopicVerdict = Literal["stayed", "drifted", "loose", "scarce"]


@dataclass(frozen=True)
class SeedOutcome:
    seed: str
    documents: int
    kept: float
    """The share of its documents that went to its topic."""
    verdict: Verdict
    rival: str | None = None
    """The topic that took more of a misleading seed's documents."""


@dataclass(frozen=True)
class TopicOutcome:
    topic: str
    documents: int
    holders: int
    """The documents that hold any of its seeds."""
    kept: float
    """The share of those that went to it."""
    seeded: float
    """The share of its own documents that hold one of its seeds."""
    verdict: TopicVerdict
    rival: str | None
    """The topic that took more of its holders."""
    seeds: list[SeedOutcome]
    went: dict[str, int]
    """How many of its holders each topic took, the most first."""

    @property
    def drifted(self) -> bool:
        """Whether it lost its seeds' documents, or filled up with others."""
        return self.verdict in ("drifted", "loose")

    @property
    def advice(self) -> str | None:
        """What went wrong and what to do about it, or None if it stayed with its seeds."""
        if self.verdict == "scarce":
            found = (
                f"only {self.holders} of the documents {'holds' if self.holders == 1 else 'hold'} its seeds"
            )
            return f"is nearly empty: {found}. Add words that the documents use, or remove the topic."
        if self.verdict == "loose":
            return (
                f"may have become another topic: only {self.seeded:.0%} of its {self.documents:,} "
                "documents hold its seeds. Read some. If they fit, add their words as seeds; if not, give "
                "their theme a topic."
            )
        if self.verdict == "drifted":
            poor = [seed.seed for seed in self.seeds if seed.verdict in ("misled", "vague")]
            return (
                f"drifted: it took {self.kept:.0%} of the documents with its seeds"
                + (f", and {self.rival!r} took more" if self.rival else "")
                + f". Replace {quoted(poor, 5) or 'its seeds'} with words that only this topic uses."
            )
        return None


class SeedCounts(NamedTuple):
    """Numbers of documents. Those of two sets add up to those of both."""

    by_seed: NDArray[np.float64]
    """Seeds x topics: the seed's documents that went to the topic."""
    by_topic: NDArray[np.float64]
    """The same for any seed of a topic."""
    seed_totals: NDArray[np.float64]
    topic_totals: NDArray[np.float64]
    sizes: NDArray[np.float64]

    @classmethod
    def of(cls, evidence: Evidence) -> "SeedCounts":
        terms, owners = _terms_and_owners(evidence.fitted)
        holders = sparse.csr_array(terms.align(evidence.assignments.counts) > 0, dtype=np.float64)
        given = membership(evidence.assignments.positions(), owners.shape[1])
        holds = sparse.csr_array(holders @ sparse.csr_array(owners, dtype=np.float64) > 0, dtype=np.float64)
        by_seed, by_topic = (holders.T @ given).toarray(), (holds.T @ given).toarray()
        return cls(by_seed, by_topic, holders.sum(axis=0), holds.sum(axis=0), given.sum(axis=0))


def _terms_and_owners(fitted: Fit) -> tuple[Vocabulary, NDArray[np.bool_]]:
    seeds, terms = fitted.seeds, Vocabulary(fitted.seeds.terms, fitted.vocabulary.rules)
    return terms, np.pad(seeds.weights(terms) > 0, ((0, 0), (0, len(fitted.names) - len(seeds.topics))))


def diagnose(evidence: Evidence, counted: SeedCounts | None = None) -> list[TopicOutcome]:
    """Every share is a plain count of documents. Where the evidence is a sample, `counted` is of them all."""
    seeds, names = evidence.fitted.seeds, evidence.fitted.names
    terms, owners = _terms_and_owners(evidence.fitted)
    if not len(terms):
        return []
    by_seed, by_topic, seed_totals, topic_totals, sizes = counted or SeedCounts.of(evidence)
    densities = (by_topic.diagonal() / sizes.clip(1))[: len(seeds.topics)]
    usual_holders = np.median(topic_totals[: len(seeds.topics)])

    outcomes = []
    for topic, name in enumerate(seeds.topics):
        rows = [terms.find(seed.term) or 0 for seed in seeds.topics[name]]
        judged = [
            _judge(seed, topic, int(seed_totals[row]), by_seed[row], owners[row], names)
            for seed, row in zip(seeds.topics[name], rows, strict=True)
        ]
        total, size, density = int(topic_totals[topic]), int(sizes[topic]), float(densities[topic])
        kept, rival = float(by_topic[topic, topic] / max(total, 1)), _rival(by_topic[topic], topic, names)
        # A topic that merely shares its seeds cannot take all of their documents.
        has_a_poor_seed = any(seed.verdict in ("misled", "vague") for seed in judged)
        # Nor can one with a vague seed, which does no harm while a good seed holds the topic in place.
        is_adrift = kept < _LOYAL_SHARE and not any(seed.verdict == "helped" for seed in judged)
        verdict: TopicVerdict = "stayed"
        if max(total, size) < min(_FEW_DOCUMENTS, _LOOSE_SHARE * usual_holders):
            verdict = "scarce"
        elif has_a_poor_seed and (is_adrift or rival):
            verdict = "drifted"
        elif size >= _FEW_DOCUMENTS and density < _LOOSE_SHARE * np.median(densities):
            verdict = "loose"
        takers = np.argsort(-by_topic[topic], kind="stable")[: np.count_nonzero(by_topic[topic])]
        went = {names[taker]: int(by_topic[topic, taker]) for taker in takers}
        outcomes.append(TopicOutcome(name, size, total, kept, density, verdict, rival, judged, went))
    return outcomes


def _judge(
    seed: Seed,
    topic: int,
    documents: int,
    went: NDArray[np.floating],
    owners: NDArray[np.bool_],
    names: list[str],
) -> SeedOutcome:
    """A shared seed's other topics do not count against it."""
    kept = float(went[topic] / max(documents, 1))
    if seed.weight < 0 or not documents:
        verdict: Verdict = "negative" if documents else "describes" if seed.may_describe else "missing"
        return SeedOutcome(str(seed), documents, kept, verdict)
    pooled = np.where(owners, 0, went)
    pooled[topic] = went[owners].sum() if kept else 0
    if rival := _rival(pooled, topic, names):
        return SeedOutcome(str(seed), documents, kept, "misled", rival)
    verdict = "shared" if owners.sum() > 1 else "helped"
    return SeedOutcome(
        str(seed), documents, kept, verdict if pooled[topic] >= _LOYAL_SHARE * documents else "vague"
    )


def _rival(went: NDArray[np.floating], topic: int, names: list[str]) -> str | None:
    return names[went.argmax()] if went.max() > went[topic] else None
