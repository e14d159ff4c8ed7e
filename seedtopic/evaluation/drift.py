"""After training: did each topic stay with its seeds, and which seeds helped?"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.sparse import membership
from seedtopic.core.text.vocabulary import Vocabulary
from seedtopic.evaluation.evidence import Evidence

_LOYAL_SHARE = 1 / 3
Verdict = Literal["helped", "shared", "vague", "misled", "missing", "negative"]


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
    kept: float
    """The share of the documents with its seeds that went to it, as a mean over the seeds."""
    drifted: bool
    rival: str | None
    seeds: list[SeedOutcome]


def diagnose(evidence: Evidence) -> list[TopicOutcome]:
    """Judge seeds by where their documents went. A shared seed's other topics do not count against it."""
    seeds, names = evidence.fitted.seeds, evidence.fitted.names
    terms = Vocabulary(seeds.terms, evidence.fitted.vocabulary.rules)
    if not len(terms):
        return []
    holders = sparse.csr_array(terms.align(evidence.assignments.counts) > 0, dtype=np.float32)
    given = membership(evidence.assignments.positions(), len(names))
    documents = holders.sum(axis=0)
    shares = (holders.T @ given).toarray() / documents.clip(1)[:, None]
    owners = np.pad(seeds.weights(terms) > 0, ((0, 0), (0, len(names) - len(seeds.topics))))

    outcomes = []
    for topic, name in enumerate(seeds.topics):
        judged, destinations = [], []
        for seed in seeds.topics[name]:
            row = terms.find(seed.term) or 0
            count, kept = int(documents[row]), float(shares[row, topic])
            if not count or seed.weight < 0:
                judged.append(SeedOutcome(str(seed), count, kept, "negative" if count else "missing"))
                continue
            pooled = np.where(owners[row], 0, shares[row])
            pooled[topic] = shares[row, owners[row]].sum() if kept else 0
            destinations.append(pooled)
            rival = _rival(pooled, topic, names)
            verdict: Verdict = "misled" if rival else "vague"
            if not rival and pooled[topic] >= _LOYAL_SHARE:
                verdict = "shared" if owners[row].sum() > 1 else "helped"
            judged.append(SeedOutcome(str(seed), count, kept, verdict, rival))
        mean = np.mean(destinations, axis=0) if destinations else np.zeros(len(names))
        rival = _rival(mean, topic, names)
        drifted = bool(destinations and (rival or mean[topic] < _LOYAL_SHARE))
        outcomes.append(TopicOutcome(name, float(mean[topic]), drifted, rival, judged))
    return outcomes


def _rival(shares: NDArray[np.floating], topic: int, names: list[str]) -> str | None:
    return names[shares.argmax()] if shares.max() > shares[topic] else None
