"""Ways to find seeds: from labels, or from one word."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seedtopic.core.assignments import assign
from seedtopic.core.config import Unseeded
from seedtopic.core.dataset import Dataset
from seedtopic.core.fitting import fit
from seedtopic.core.guidance import Guidance
from seedtopic.core.labels import as_labels, read_label
from seedtopic.core.runtime import choose_device
from seedtopic.core.seed_counts import count_for_seeds
from seedtopic.core.seeds import Seeds
from seedtopic.errors import SeedTopicError, require_whole
from seedtopic.evaluation.suggestions import informative_words
from seedtopic.experiments.recipes import load_config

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
    preprocessing = load_config(config, bindings, stem=stem).build()[0].preprocessing
    counts = count_for_seeds(Dataset.of(documents), Seeds({}), preprocessing, language)
    names = as_labels(labels, len(counts))
    if any(read_label(name).form != "one" for name in set(names)):
        raise SeedTopicError("Seeds are made from one label for each document, not from lists or shares.")
    return informative_words(counts, names, preprocessing, require_whole("words", words, 1))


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
    dataset = Dataset.of(documents)
    if unseeded is None:
        unseeded = max(1, min(_MOST_FREE_TOPICS, len(dataset) // _DOCUMENTS_PER_TOPIC))
    settings = load_config(
        config, bindings, unseeded=unseeded, language=language, stem=stem, random_state=random_state
    )
    senses: list[Sense] = []
    set_aside: list[str] = []
    for _ in range(require_whole("rounds", rounds, 1, 100)):
        seeds = Seeds.parse({seed: [seed] for seed in [word, *set_aside]})
        fitted = fit(settings, dataset, Guidance(seeds), device=choose_device(device))
        seeded = fitted.vocabulary.find_all(seeds.terms)
        words = [
            fitted.vocabulary.words[at] for at in fitted.ranked_words(0, 10 + len(seeded)) if at not in seeded
        ]
        senses.append(Sense(assign(fitted, dataset).sizes()[word], words[:10], list(set_aside)))
        if not words:
            break
        set_aside.append(words[0])
    return senses
