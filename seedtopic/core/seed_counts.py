"""A dataset's counts, with the seeds' phrases and wildcards as words."""

from collections.abc import Sequence

from seedtopic.core.dataset import Dataset
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.patterns import find_patterns
from seedtopic.core.text.vocabulary import Preprocessing


def count_for_seeds(
    dataset: Dataset,
    seeds: Seeds,
    preprocessing: Preprocessing,
    language: str,
    rows: Sequence[int] | None = None,
) -> Counts:
    """All documents' counts, as a fit on `rows` reads them."""
    rules = dataset.rules(language, whitespace=preprocessing.whitespace, stem=preprocessing.stem, rows=rows)
    return dataset.counts(rules, find_patterns(seeds.terms, rules))
