"""Turn cells into jobs of plain data. Each file is read once, and each corpus counted once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seedtopic import __version__
from seedtopic.core.files.documents import Documents, read_documents
from seedtopic.core.files.seed_files import read_seeds
from seedtopic.core.fitting import Task, Unseeded, check_choices, choose_rules, usable_inputs
from seedtopic.core.recipe import Recipe
from seedtopic.core.seeds import Seeds
from seedtopic.core.side_data import Pairs, SideData
from seedtopic.core.text.counting import Counts, count_words
from seedtopic.core.text.inputs import Input
from seedtopic.core.text.patterns import find_patterns
from seedtopic.experiments import seed_changes
from seedtopic.experiments.grid.plan import Options
from seedtopic.experiments.provenance import checked_parameters, documents_fingerprint, fingerprint
from seedtopic.experiments.recipes import STEM, config_statements
from seedtopic.registry import entries
from seedtopic.registry.build import build, has_effect
from seedtopic.registry.plugins import Plugin, loaded_plugins
from seedtopic.registry.statements import Statement, read_bindings

_READING = {"text_column", "id_column", "label_column", "split_column", "format", "encoding", "sheet"}


@dataclass(frozen=True, eq=False)
class Job:
    """All that a worker needs for one cell. It names no file."""

    key: str
    """Changes with the config, the data, the seeds or the plug-ins, and with nothing else."""
    statements: list[Statement]
    plugins: list[Plugin]
    task: Task
    unseeded: Unseeded
    provenance: dict[str, Any]
    fingerprints: dict[str, str]
    labels: list[str] | None
    splits: dict[str, list[int]]
    links_to_predict: Pairs | None
    device: str | None
    threads: int | None


class JobMaker:
    def __init__(self) -> None:
        self.effective: dict[Statement, bool] = {}
        """Each extra binding, and whether any cell's config used it."""
        self._made: dict[object, Any] = {}

    def job(self, options: Options) -> Job:
        bindings = [*options.bindings, *[STEM] * options.stem]
        parameters = checked_parameters(
            options.config, options.unseeded, bindings, options.language, options.random_state
        )
        statements, recipe, resolved = self._once(
            (options.config, *bindings), self._build, options.config, bindings
        )
        reading = options.model_dump(include=_READING)
        corpus = options.documents, *sorted(reading.items())
        documents, source, data = self._once(corpus, _read, options.documents, reading)
        all_seeds = Seeds.parse(
            options.seeds and self._once(("seeds", options.seeds), read_seeds, options.seeds)
        )

        rows, preprocessing = documents.training_rows(), recipe.preprocessing
        reading_as = corpus, parameters["language"], preprocessing.whitespace, preprocessing.stem
        rules = self._once(reading_as, choose_rules, source, preprocessing, parameters["language"], rows)
        patterns = find_patterns(all_seeds.terms if "seeds" in recipe.model.uses else (), rules)
        counted = corpus, rules, tuple(patterns)
        counts = self._once(counted, count_words, source, rules, patterns)
        files = options.links, options.must_links, options.word_vectors
        side = self._once((counted, files), SideData.gather, counts, documents.ids, *files)

        seeds, unseeded = _seeds_for(options, recipe, all_seeds, counts)
        seen, links_to_predict = _side_for(options, recipe, side)
        wanted = check_choices(recipe, seeds, unseeded, seen.given)
        task = Task(counts, seeds, rows, seen, options.random_state)
        fingerprints = {"data": data, "seeds": fingerprint(seeds.as_typed())}
        inputs = [fingerprints, resolved, counts.rules, wanted, options.random_state, seen, links_to_predict]
        plugins = loaded_plugins(entry.cls.__module__ for entry in entries())
        key = fingerprint([__version__, inputs, sorted(plugin.fingerprint for plugin in plugins)])[:12]
        # A saved model keeps only the bindings that it used, so that it can be fitted again.
        parameters |= {
            "bindings": [b for b in bindings if all(has_effect(s, resolved) for s in read_bindings([b]))]
        }
        provenance = {
            "parameters": parameters | {"unseeded": unseeded},
            "resolved_config": resolved,
            "columns": None,
        }
        return Job(
            key,
            statements,
            plugins,
            task,
            wanted,
            provenance,
            fingerprints,
            documents.labels,
            documents.split_rows(),
            links_to_predict,
            options.device,
            options.threads,
        )

    def _build(self, config: str, bindings: list[str]) -> tuple[list[Statement], Recipe, str]:
        extra = read_bindings(bindings)
        statements = [*config_statements(config), *extra]
        recipe, resolved = build(Recipe, statements)
        for statement in extra:
            self.effective[statement] = self.effective.get(statement) or has_effect(statement, resolved)
        return statements, recipe, resolved

    def _once(self, key: object, make: Callable[..., Any], *arguments: Any) -> Any:
        if key not in self._made:
            self._made[key] = make(*arguments)
        return self._made[key]


def _read(path: str, reading: dict[str, Any]) -> tuple[Documents, Input, str]:
    documents = read_documents(path, **reading)
    source = Input.of(documents.texts)
    return documents, source, fingerprint([documents_fingerprint(source), documents.labels, documents.splits])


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


def _side_for(options: Options, recipe: Recipe, side: SideData) -> tuple[SideData, Pairs | None]:
    """What the fit sees, and the links that it is measured on. Models in one grid need not use the same."""
    to_predict = side.links
    if to_predict is not None and options.held_out_links:
        hidden = np.random.default_rng(options.random_state).random(len(to_predict)) < options.held_out_links
        side, to_predict = replace(side, links=to_predict[~hidden]), to_predict[hidden]
    return replace(side, **dict.fromkeys(side.given - usable_inputs(recipe.model))), to_predict
