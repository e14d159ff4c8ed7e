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

_CONTEXTS, _CONTEXT_CHARACTERS, _MOST_CONSIDERED = 4, 140, 12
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
    spread = rows[:: 1 + len(rows) // _MOST_CONSIDERED]
    contexts = (
        excerpt(dataset.source.text(row), {terms[-1]: "seed"}, counts.rules, _CONTEXT_CHARACTERS)
        for row in spread
    )
    distinct = list({_surroundings(context): context for context in contexts}.values())
    return Preview(
        [seed for seed in checked.seeds if Seed.parse(seed.seed).term in terms],
        [distinct[at] for at in np.linspace(0, len(distinct) - 1, min(_CONTEXTS, len(distinct)), dtype=int)],
    )


def _surroundings(context: Excerpt) -> tuple[str, ...]:
    """The seed and the two words after it. Where these are the same, one context will do."""
    first = next((at for at, piece in enumerate(context.pieces) if piece.mark), 0)
    return tuple("".join(piece.text for piece in context.pieces[first:]).lower().split()[:3])
