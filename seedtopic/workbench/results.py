"""Fit the user's work, and hold all that the page shows of one fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from seedtopic.core.assignments import Assignments
from seedtopic.core.dataset import Dataset
from seedtopic.estimator import SeededTopicModel
from seedtopic.evaluation.drift import diagnose
from seedtopic.evaluation.evidence import Evidence
from seedtopic.evaluation.report.examples import example_rows
from seedtopic.evaluation.report.overview import Overview, Topic, overview
from seedtopic.evaluation.report.quotes import Quote, Quoter
from seedtopic.evaluation.suggestions import further_words
from seedtopic.workbench.notices import collected_warnings
from seedtopic.workbench.tables import labels_table
from seedtopic.workbench.work import Work

_MOST_CLUSTERS, _DOCUMENTS_PER_CLUSTER = 12, 15
_KEPT_QUOTES, _QUOTED_PASSAGES = 100, 5
_SUGGESTED_WORDS, _DOCUMENTS_FOR_SUGGESTIONS = 8, 30_000


@dataclass(frozen=True, eq=False)
class Result:
    work: Work
    model: SeededTopicModel
    evidence: Evidence
    overview: Overview
    notices: list[str]

    @property
    def assignments(self) -> Assignments:
        return self.evidence.assignments

    @cached_property
    def quote(self) -> Callable[..., Quote]:
        """`Quoter.quote`. A view is rendered again at each edit, which must not slow the refit."""
        return lru_cache(_KEPT_QUOTES)(Quoter(self.assignments).quote)

    @cached_property
    def passages_of(self) -> Callable[[int], list[Quote]]:
        """A topic's typical passages. In long documents, it may have many and be the main topic of none."""
        passages = self.evidence.as_learned.assignments
        quoter, positions = Quoter(passages), passages.positions()

        @cache
        def typical(topic: int) -> list[Quote]:
            rows = example_rows(passages, np.flatnonzero(positions == topic), _QUOTED_PASSAGES)[0]
            return list(map(quoter.quote, rows))

        return typical

    @cached_property
    def positions(self) -> NDArray[np.intp]:
        return self.assignments.positions()

    @cached_property
    def confidence(self) -> NDArray[np.float32]:
        """0 for a document without a topic."""
        return np.where(self.positions < 0, 0, self.assignments.probabilities.max(axis=1))

    @cached_property
    def suggested_seeds(self) -> dict[str, list[str]]:
        evidence = self.evidence.at_most(_DOCUMENTS_FOR_SUGGESTIONS).as_learned
        return dict(zip(self.model.topic_names_, further_words(evidence, _SUGGESTED_WORDS), strict=False))

    @cached_property
    def suggested_topics(self) -> dict[str, list[str]]:
        suggested = self.model.suggest(self.assignments)
        return {name: seeds for name, seeds in suggested.items() if name not in self.work.topics}

    def topic(self, name: str | None) -> Topic | None:
        return next((topic for topic in self.overview.topics if topic.name == name), None)


def fit_work(template: SeededTopicModel, dataset: Dataset, work: Work) -> Result:
    """As `seedtopic fit` would, from the saved files."""
    model = with_seeds(template, work.seeds) if work.seeds else _without_seeds(template, len(dataset))
    labels = labels_table(work, dataset) if work.seeds and work.labels else None
    with collected_warnings() as notices:
        assignments = model.fit_assign(dataset, labels=labels)
    evidence = model.evidence(replace(assignments, dataset=own_view(dataset)))
    return Result(work, model, evidence, overview(evidence, diagnose(evidence.as_learned)), notices)


def with_seeds(template: SeededTopicModel, seeds: dict[str, list[str]]) -> SeededTopicModel:
    return clone(template).set_params(seeds=seeds)


def own_view(dataset: Dataset) -> Dataset:
    """A dataset keeps the counts for its latest seeds only. This one shares its tokens, and keeps its own."""
    return dataset.with_ids(dataset.ids)


def _without_seeds(template: SeededTopicModel, documents: int) -> SeededTopicModel:
    clusters = min(max(documents // _DOCUMENTS_PER_CLUSTER, 2), _MOST_CLUSTERS)
    if isinstance(template.unseeded, int) and template.unseeded > 1:
        clusters = template.unseeded
    bindings = [binding for binding in template.bindings if binding.lstrip().startswith("Preprocessing.")]
    return clone(template).set_params(seeds=None, config="clusters", unseeded=clusters, bindings=bindings)
