"""Ways to find seeds: from labels, from a first fit, or from one word."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seedtopic.core.fitting import Task, Unseeded, check_choices, count_for_fit, fit_topics
from seedtopic.core.runtime import choose_device
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.inputs import Input
from seedtopic.errors import SeedTopicWarning, require_whole
from seedtopic.evaluation.evidence import Evidence, as_labels
from seedtopic.evaluation.suggestions import informative_words, more_seeds, new_themes
from seedtopic.experiments.provenance import checked_parameters
from seedtopic.experiments.recipes import STEM, build_recipe
from seedtopic.experiments.seed_changes import usable_topics

_MOST_DOCUMENTS = 100_000
_MOST_FREE_TOPICS = 30
_DOCUMENTS_PER_TOPIC = 50


def seeds_from_labels(
    documents: Any,
    labels: Sequence[object],
    words: int = 5,
    *,
    config: str | Path = "default",
    bindings: Sequence[str] = (),
    language: str = "auto",
    stem: bool = False,
) -> dict[str, list[str]]:
    """For each label, the words with the highest information gain, as in the SeededNTM paper."""
    preprocessing = build_recipe(config, [*bindings, *[STEM] * stem])[0].preprocessing
    counts = count_for_fit(Input.of(documents), preprocessing, Seeds({}), language)
    return informative_words(
        counts, as_labels(labels, len(counts)), preprocessing, require_whole("words", words, 1)
    )


def suggest_seeds(evidence: Evidence, words: int) -> dict[str, list[str]]:
    """A fitted model's seeds with further words, and then a topic for each theme that they miss."""
    evidence = evidence.at_most(_MOST_DOCUMENTS)
    fitted, counts = evidence.fitted, evidence.assignments.counts
    seeds = more_seeds(evidence, words)
    if len(fitted.names) == len(seeds):
        # A missing theme can show only in a free topic, so a quick second fit gets some.
        free = min(1 + len(counts) // _DOCUMENTS_PER_TOPIC // 2, _MOST_FREE_TOPICS // 3)
        with warnings.catch_warnings(action="ignore", category=SeedTopicWarning):
            task = Task(counts, usable_topics(fitted.seeds, counts))
            scout = fit_topics(build_recipe("seed-em")[0], task, free, fitted.device, {})
        evidence = Evidence(scout, scout.assign(counts))
    return seeds | {name: found for name, found in new_themes(evidence, words).items() if name not in seeds}


@dataclass(frozen=True)
class Sense:
    """The word's topic in one round."""

    documents: int
    words: list[str]
    set_aside: list[str]
    """The words that had topics of their own in this round."""


def explore(
    documents: Any,
    word: str,
    rounds: int = 5,
    *,
    config: str | Path = "default",
    unseeded: Unseeded | None = None,
    bindings: Sequence[str] = (),
    language: str = "auto",
    stem: bool = False,
    random_state: int = 0,
    device: str | None = None,
) -> list[Sense]:
    """Seed one topic with the word, beside free ones. After each fit, its best other word gets a topic."""
    parameters = checked_parameters(config, unseeded, [*bindings, *[STEM] * stem], language, random_state)
    senses: list[Sense] = []
    set_aside: list[str] = []
    counts: Counts | None = None
    for _ in range(require_whole("rounds", rounds, 1, 100)):
        recipe, _ = build_recipe(config, parameters["bindings"])
        seeds = Seeds.parse({seed: [seed] for seed in [word, *set_aside]})
        counts = counts or count_for_fit(
            Input.of(documents), recipe.preprocessing, seeds, parameters["language"]
        )
        free = max(1, min(_MOST_FREE_TOPICS, len(counts) // _DOCUMENTS_PER_TOPIC))
        wanted = check_choices(recipe, seeds, free if unseeded is None else unseeded, set())
        fitted = fit_topics(
            recipe, Task(counts, seeds, random_state=random_state), wanted, choose_device(device), {}
        )
        seeded = fitted.vocabulary.find_all(seeds.terms)
        words = [
            fitted.vocabulary.words[at] for at in fitted.ranked_words(0, 10 + len(seeded)) if at not in seeded
        ]
        senses.append(Sense(fitted.assign(counts).sizes()[word], words[:10], list(set_aside)))
        if not words:
            break
        set_aside.append(words[0])
    return senses
