"""What seeds would match, before they are added."""

from dataclasses import dataclass

import numpy as np

from seedtopic.core.dataset import Dataset
from seedtopic.core.seeds import Seed, split_seeds
from seedtopic.core.text.vocabulary import Vocabulary
from seedtopic.estimator import SeededTopicModel
from seedtopic.evaluation.report.quotes import Excerpt, excerpt
from seedtopic.evaluation.seed_check import CheckedSeed
from seedtopic.workbench.results import own_view, with_seeds
from seedtopic.workbench.work import Work

_CONTEXTS, _CONTEXT_CHARACTERS = 4, 140
_UNNAMED = "(the new topic)"


@dataclass(frozen=True)
class Preview:
    seeds: list[CheckedSeed]
    contexts: list[Excerpt]
    """Of the last seed, from all over the documents."""


def preview(template: SeededTopicModel, dataset: Dataset, work: Work, topic: str, typed: str) -> Preview:
    """Counted as a fit would, beside the other seeds. Without a `topic`, they are for a new one."""
    work = work.with_seeds(topic, typed) if topic else work.with_topic(_UNNAMED, typed)
    model, dataset = with_seeds(template, work.seeds), own_view(dataset)
    terms = [Seed.parse(seed).term for seed in split_seeds(typed)]
    [checked] = (found for found in model.check(dataset).topics if found.topic == (topic or _UNNAMED))
    counts = model.counts(dataset)
    rows = Vocabulary(terms[-1:], counts.rules).align(counts).nonzero()[0]
    shown = rows[np.unique(np.linspace(0, len(rows) - 1, _CONTEXTS, dtype=int))] if len(rows) else ()
    return Preview(
        [seed for seed in checked.seeds if Seed.parse(seed.seed).term in terms],
        [
            excerpt(dataset.source.text(row), {terms[-1]: "seed"}, counts.rules, _CONTEXT_CHARACTERS)
            for row in shown
        ],
    )
