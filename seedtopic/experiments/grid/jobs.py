"""Turn cells into jobs of plain data. Each file is read once, and each corpus counted once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from seedtopic.core.choices import free_topics_wanted, usable_inputs
from seedtopic.core.config import Config, Unseeded
from seedtopic.core.dataset import Dataset
from seedtopic.core.declared import Declared
from seedtopic.core.files.documents import READING_OPTIONS
from seedtopic.core.files.seed_files import read_seeds
from seedtopic.core.guidance import Guidance, Pairs
from seedtopic.core.label_learning import require_learner
from seedtopic.core.labelled import Labelled
from seedtopic.core.recipe import Recipe
from seedtopic.core.seed_counts import count_for_seeds
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.counting import Counts
from seedtopic.errors import SeedTopicError
from seedtopic.experiments import seed_changes
from seedtopic.experiments.grid.benchmark import Benchmark, require_unseen_labels
from seedtopic.experiments.grid.measures import Measures, MetricChoice
from seedtopic.experiments.grid.settings import Options, as_binding
from seedtopic.experiments.provenance import fingerprint, fit_fingerprint
from seedtopic.experiments.recipes import load_config
from seedtopic.experiments.simulated_review import SimulatedReview
from seedtopic.registry.build import has_effect
from seedtopic.registry.plugins import Plugin
from seedtopic.registry.sources import all_plugins, plugins_behind
from seedtopic.registry.statements import Statement, read_bindings


@dataclass(frozen=True, eq=False)
class Job:
    """All that a worker needs for one cell. It names no file."""

    fit_mark: str
    config: Config
    resolved_config: str
    plugins: list[Plugin]
    """All of them, since a config can bind a component that it does not use."""
    used_plugins: list[Plugin]
    data: Benchmark
    guidance: Guidance
    fingerprints: dict[str, str]
    links_to_predict: Pairs | None
    metrics: list[MetricChoice]
    metrics_mark: str
    trial_split: str | None
    """The only split on which a search's trial is measured."""
    device: str | None
    """None until the grid has settled what `auto` means."""
    threads: int
    review: SimulatedReview | None = None

    @cached_property
    def key(self) -> str:
        """Changes with whatever can change the model. Other metrics need only a new measurement."""
        hardware = (self.device or "").partition(":")[0], self.threads
        return fingerprint([self.fit_mark, self.trial_split, hardware])[:12]


class JobMaker:
    def __init__(self, measures: Measures, no_documents: Sequence[Path] = ()) -> None:
        """`no_documents` are the grid's other files, which may lie in a folder of documents."""
        self.effective: dict[Statement, bool] = {}
        """Each extra binding, and whether any cell's config used it."""
        self._measures, self._no_documents = measures, no_documents
        self._made: dict[object, Any] = {}
        self._plugins = all_plugins()

    def job(self, options: Options, trial_split: str | None = None) -> Job:
        passages = [] if options.passages is None else [as_binding("Recipe.passages", options.passages)]
        settings = options.config, (*options.bindings, *passages), options.language, options.stem
        config, recipe, resolved = self._once(settings, self._build, *settings)
        data = self._benchmark(options, Declared.by(recipe))
        if trial_split == "dev" and "dev" not in data.splits:
            raise SeedTopicError(
                "The search selects on the dev split, and these documents have none. "
                "Mark rows as 'dev' in the split column, or set dev_share under [search]."
            )
        all_seeds = Seeds.parse(
            options.seeds
            and self._once((options.seeds, data), read_seeds, options.seeds, data.dataset.source)
        )

        # Counting here, once, spares each worker its own.
        used_seeds = all_seeds if "seeds" in recipe.model.uses else Seeds({})
        counts = count_for_seeds(
            data.dataset, used_seeds, recipe.preprocessing, config.language, data.training_rows
        )
        files = options.links, options.must_links, options.word_vectors
        given = self._once((data, counts.rules, files), _gather, data.dataset, counts, files)

        seeds, unseeded = _seeds_for(options, recipe, all_seeds, counts)
        seen, links_to_predict = _side_for(options, recipe, given)
        labelled = None if options.labels is None else Labelled.of(options.labels, data.dataset, seeds.topics)
        review = _review_for(options, data)
        if labelled is not None or review:
            require_learner(recipe)
        free_topics_wanted(recipe, seeds, unseeded, len(labelled.new_topics) if labelled else 0)
        config = replace(config, unseeded=unseeded, random_state=options.random_state)
        guidance = replace(seen, seeds=seeds, labels=labelled)
        others = data.fingerprint, counts.rules, links_to_predict, review
        return Job(
            fit_fingerprint(config, (recipe, resolved), data.dataset, guidance, *others),
            config,
            resolved,
            self._plugins,
            plugins_behind([recipe, self._measures.metrics]),
            data,
            guidance,
            {"data": data.fingerprint, "seeds": fingerprint(seeds.as_typed())},
            links_to_predict,
            self._measures.choices,
            self._measures.mark,
            trial_split,
            None if options.device == "auto" else options.device,
            # The last digits can change with the number of threads, so it must not follow the machine.
            options.threads or 1,
            review,
        )

    def _benchmark(self, options: Options, declared: Declared) -> Benchmark:
        require_unseen_labels(options, declared)
        reading = options.model_dump(include=set(READING_OPTIONS)) | {"keep": declared.columns}
        source = options.documents, reading, self._no_documents
        whole: Benchmark = self._once(repr(source), Benchmark.read, *source)
        return self._once((whole, options.dev_share), whole.with_dev, options.dev_share)

    def _build(
        self, name: str, bindings: Sequence[str], language: str, stem: bool
    ) -> tuple[Config, Recipe, str]:
        """One grid can hold several models, so a cell keeps only the bindings that its own model uses."""
        config, extra = load_config(name, language=language, stem=stem), read_bindings(bindings)
        recipe, resolved = replace(config, statements=[*config.statements, *extra]).build()
        for statement in extra:
            self.effective[statement] = self.effective.get(statement) or has_effect(statement, resolved)
        used = [statement.text for statement in extra if has_effect(statement, resolved)]
        declared = Declared.by(recipe)
        files = self._once(tuple(declared.files), declared.read_files)
        return replace(config, bindings=used, files=files), recipe, resolved

    def _once(self, key: object, make: Callable[..., Any], *arguments: Any) -> Any:
        if key not in self._made:
            self._made[key] = make(*arguments)
        return self._made[key]


def _gather(dataset: Dataset, counts: Counts, files: Sequence[str | None]) -> Guidance:
    return Guidance.gather(Seeds({}), dataset, *files).without_files(counts.words)


def _seeds_for(
    options: Options, recipe: Recipe, seeds: Seeds, counts: Counts
) -> tuple[Seeds, Unseeded | None]:
    """A topic that loses its seeds becomes a free one, so that all cells have as many topics."""
    topics = len(seeds.topics)
    if "seeds" not in recipe.model.uses:
        seeds = Seeds({})
    elif topics:
        seeds = seed_changes.with_wrong_seeds(seeds, options.wrong_seeds, options.random_state)
        seeds = seed_changes.usable_topics(seeds, counts) if options.skip_unusable_topics else seeds
        topics = len(seeds.topics)
        seeds = seed_changes.first_topics(seeds, options.seeded_topics or topics)
    unseeded = recipe.unseeded if options.unseeded is None else options.unseeded
    freed = topics - len(seeds.topics)
    return seeds, (unseeded if seeds.topics else freed) if unseeded == "auto" else unseeded + freed


def _review_for(options: Options, data: Benchmark) -> SimulatedReview | None:
    if not options.reviewed:
        return None
    if data.labels is None or options.labels:
        raise SeedTopicError(
            "`reviewed` takes its labels from label_column. Set that, and leave out `labels`."
        )
    return SimulatedReview(options.reviewed, options.review_round, options.wrong_labels, options.random_state)


def _side_for(options: Options, recipe: Recipe, side: Guidance) -> tuple[Guidance, Pairs | None]:
    """What the fit sees, and the links that it is measured on. Models in one grid need not use the same."""
    to_predict = side.links
    if to_predict is not None and options.held_out_links:
        hidden = np.random.default_rng(options.random_state).random(len(to_predict)) < options.held_out_links
        side, to_predict = replace(side, links=to_predict[~hidden]), to_predict[hidden]
    return side.only(usable_inputs(recipe.model)), to_predict
