"""Turn cells into jobs of plain data. Each file is read once, and each corpus counted once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seedtopic import __version__
from seedtopic.core.choices import free_topics_wanted, usable_inputs
from seedtopic.core.config import Config, Unseeded
from seedtopic.core.dataset import Dataset
from seedtopic.core.files.documents import READING_OPTIONS, read_documents
from seedtopic.core.files.seed_files import read_seeds
from seedtopic.core.fitting import count_for_seeds
from seedtopic.core.guidance import Guidance, Pairs
from seedtopic.core.recipe import Recipe
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.counting import Counts
from seedtopic.experiments import seed_changes
from seedtopic.experiments.grid.plan import Options
from seedtopic.experiments.provenance import documents_fingerprint, fingerprint
from seedtopic.experiments.recipes import load_config
from seedtopic.registry import entries
from seedtopic.registry.build import has_effect
from seedtopic.registry.plugins import Plugin, loaded_plugins
from seedtopic.registry.statements import Statement, read_bindings


@dataclass(frozen=True, eq=False)
class Benchmark:
    """A file's documents, and beside them what a fit must not see."""

    dataset: Dataset
    labels: list[str] | None
    splits: dict[str, list[int]]
    training_rows: list[int] | None
    fingerprint: str


@dataclass(frozen=True, eq=False)
class Job:
    """All that a worker needs for one cell. It names no file."""

    key: str
    """Changes with the config, the data, the seeds or the plug-ins, and with nothing else."""
    config: Config
    resolved_config: str
    plugins: list[Plugin]
    data: Benchmark
    guidance: Guidance
    fingerprints: dict[str, str]
    links_to_predict: Pairs | None
    device: str | None
    threads: int | None


class JobMaker:
    def __init__(self) -> None:
        self.effective: dict[Statement, bool] = {}
        """Each extra binding, and whether any cell's config used it."""
        self._made: dict[object, Any] = {}
        self._plugins = loaded_plugins(entry.cls.__module__ for entry in entries())
        self._software = [__version__, sorted(fingerprint(plugin.text) for plugin in self._plugins)]

    def job(self, options: Options) -> Job:
        settings = options.config, tuple(options.bindings), options.language, options.stem
        config, recipe, resolved = self._once(settings, self._build, *settings)
        reading = options.model_dump(include=set(READING_OPTIONS))
        data = self._once((options.documents, repr(reading)), _read, options.documents, reading)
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
        wanted = free_topics_wanted(recipe, seeds, unseeded)
        fingerprints = {"data": data.fingerprint, "seeds": fingerprint(seeds.as_typed())}
        inputs = [fingerprints, resolved, counts.rules, wanted, options.random_state, seen, links_to_predict]
        return Job(
            fingerprint([self._software, inputs])[:12],
            replace(config, unseeded=unseeded, random_state=options.random_state),
            resolved,
            self._plugins,
            data,
            replace(seen, seeds=seeds),
            fingerprints,
            links_to_predict,
            options.device,
            options.threads,
        )

    def _build(
        self, name: str, bindings: Sequence[str], language: str, stem: bool
    ) -> tuple[Config, Recipe, str]:
        """One grid can hold several models, so a cell keeps only the bindings that its own model uses."""
        config, extra = load_config(name, language=language, stem=stem), read_bindings(bindings)
        recipe, resolved = replace(config, statements=[*config.statements, *extra]).build()
        for statement in extra:
            self.effective[statement] = self.effective.get(statement) or has_effect(statement, resolved)
        used = [statement.text for statement in extra if has_effect(statement, resolved)]
        return replace(config, bindings=used), recipe, resolved

    def _once(self, key: object, make: Callable[..., Any], *arguments: Any) -> Any:
        if key not in self._made:
            self._made[key] = make(*arguments)
        return self._made[key]


def _read(path: str, reading: dict[str, Any]) -> Benchmark:
    documents = read_documents(path, **reading)
    dataset = Dataset(documents)
    mark = fingerprint([documents_fingerprint(dataset.source), documents.labels, documents.splits])
    return Benchmark(dataset, documents.labels, documents.split_rows(), documents.training_rows(), mark)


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


def _side_for(options: Options, recipe: Recipe, side: Guidance) -> tuple[Guidance, Pairs | None]:
    """What the fit sees, and the links that it is measured on. Models in one grid need not use the same."""
    to_predict = side.links
    if to_predict is not None and options.held_out_links:
        hidden = np.random.default_rng(options.random_state).random(len(to_predict)) < options.held_out_links
        side, to_predict = replace(side, links=to_predict[~hidden]), to_predict[hidden]
    return side.only(usable_inputs(recipe.model)), to_predict
