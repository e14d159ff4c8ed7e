"""What the report and the workbench both say of a fit: each topic's size, words, health and rivals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from seedtopic.core.fitted import Fit
from seedtopic.evaluation.drift import SeedOutcome, TopicOutcome
from seedtopic.evaluation.evidence import Evidence
from seedtopic.evaluation.report.rivals import rivals
from seedtopic.evaluation.report.sizes import Sizes

_TOP_WORDS, _NAMING_WORDS, _PROPOSED_SEEDS, _MOST_TAKERS = 12, 3, 5, 4
_PROBLEMS = ("misled", "missing", "vague")


@dataclass(frozen=True)
class Share:
    """Some of a set of documents, and the topic that they have to do with."""

    position: int
    documents: int
    share: float


@dataclass(frozen=True)
class Health:
    verdict: str
    advice: str | None
    is_overtaken: bool
    """Whether another topic took more of the documents with its seeds."""
    holders: int
    kept: float
    seeded: float
    went: list[Share]
    """The topics that took the most of the documents with its seeds."""
    seeds: list[SeedOutcome]
    """Problems first."""


@dataclass(frozen=True)
class Topic:
    name: str
    title: str
    """Its name, or a free topic's best words."""
    position: int
    size: int
    share: float
    words: list[tuple[str, bool]]
    proposal: list[str] | None
    """Seeds that would make a named topic of a free one."""
    health: Health | None
    rivals: list[Share]


@dataclass(frozen=True)
class Overview:
    documents: int
    passages: int
    """If the model learned from passages, their number. Health and rivals then count passages."""
    confident: float
    unsorted: dict[str, int]
    topics: list[Topic]


def overview(evidence: Evidence, outcomes: Sequence[TopicOutcome], counted: Sizes | None = None) -> Overview:
    """Where the evidence is only a sample, `counted` has the sizes of the whole corpus."""
    fitted, counted = evidence.fitted, counted or Sizes.of(evidence)
    sizes, learned_sizes, documents = counted.documents, counted.learned, max(counted.documents.total(), 1)
    contests = rivals(counted.seconds, [learned_sizes[name] for name in fitted.names])
    health = {outcome.topic: _health(outcome, fitted.names) for outcome in outcomes}
    topics = []
    for described, seconds in zip(describe_topics(fitted), contests, strict=True):
        name, words = described["name"], [word for word, _ in described["words"]]
        is_free = name not in fitted.seeds.topics
        unused = [word for word in words if word not in fitted.seeds.terms] or words
        topics.append(
            Topic(
                **described,
                title=", ".join(words[:_NAMING_WORDS]) if is_free else name,
                size=sizes[name],
                share=sizes[name] / documents,
                proposal=unused[:_PROPOSED_SEEDS] if is_free else None,
                health=health.get(name),
                rivals=[Share(rival, times, times / learned_sizes[name]) for rival, times in seconds.items()],
            )
        )
    return Overview(
        sizes.total(),
        counted.passages,
        counted.confident / documents,
        {reason: size for reason, size in sorted(sizes.items()) if reason not in fitted.names},
        topics,
    )


def describe_topics(fitted: Fit) -> list[dict[str, Any]]:
    """Each topic's name, and its top words with whether each is a seed."""
    topics = []
    for position, name in enumerate(fitted.names):
        words, seeds = fitted.ranked_words(position, _TOP_WORDS), fitted.typed_seeds(position)
        spelled = zip(fitted.spell(position, words), (word in seeds for word in words), strict=True)
        topics.append({"name": name, "position": position, "words": list(spelled)})
    return topics


def _health(outcome: TopicOutcome, names: list[str]) -> Health:
    takers = list(outcome.went.items())[:_MOST_TAKERS]
    went = [Share(names.index(name), taken, taken / outcome.holders) for name, taken in takers]
    seeds = sorted(outcome.seeds, key=lambda seed: (*_PROBLEMS, seed.verdict).index(seed.verdict))
    return Health(
        outcome.verdict,
        outcome.advice,
        outcome.rival is not None,
        outcome.holders,
        outcome.kept,
        outcome.seeded,
        went,
        seeds,
    )
