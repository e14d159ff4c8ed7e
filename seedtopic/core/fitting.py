"""The path from documents and seeds to fitted topics."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray

from seedtopic.core.corpus import Corpus
from seedtopic.core.fitted import FittedTopics, as_batch
from seedtopic.core.free_topics import with_free_topics
from seedtopic.core.kinds import Model
from seedtopic.core.problem import Problem
from seedtopic.core.recipe import Recipe
from seedtopic.core.runtime import repeatable
from seedtopic.core.sampling import sample_rows
from seedtopic.core.seeds import Seeds
from seedtopic.core.side_data import SideData, links_within
from seedtopic.core.text.counting import Counts, count_words
from seedtopic.core.text.inputs import Input
from seedtopic.core.text.patterns import find_patterns
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.vocabulary import Preprocessing, Vocabulary
from seedtopic.errors import SeedTopicError, warn

logger = logging.getLogger(__name__)
MOST_TOPICS = 1000
MOST_TABLE_CELLS = 200_000_000
Unseeded = int | Literal["auto"]


@dataclass(frozen=True, eq=False)
class Task:
    """One fit's data and choices, apart from its config."""

    counts: Counts
    seeds: Seeds
    rows: Sequence[int] | None = None
    """The documents to learn from. By default, all."""
    side: SideData = field(default_factory=SideData)
    random_state: int = 0


def choose_rules(
    source: Input, preprocessing: Preprocessing, language: str, rows: Sequence[int] | None = None
) -> TextRules:
    sample = source.sample(rows) if language == "auto" else ""
    return TextRules.choose(language, sample, whitespace=preprocessing.whitespace, stem=preprocessing.stem)


def count_for_fit(
    source: Input,
    preprocessing: Preprocessing,
    seeds: Seeds,
    language: str,
    rows: Sequence[int] | None = None,
) -> Counts:
    rules = choose_rules(source, preprocessing, language, rows)
    return count_words(source, rules, find_patterns(seeds.terms, rules))


def usable_inputs(model: Model) -> frozenset[str]:
    """Word vectors can stand in for a list of must-links."""
    return model.uses | ({"word_vectors"} if "must_links" in model.uses else set())


def check_choices(recipe: Recipe, seeds: Seeds, unseeded: Unseeded | None, given: set[str]) -> Unseeded:
    """Refuse what cannot work before any data is read. Returns the number of free topics."""
    model, seeded = recipe.model, len(seeds.topics)
    wanted = recipe.unseeded if unseeded is None else unseeded
    if wanted == "auto" and not model.supports_free_topics:
        wanted = 0
    fixed = 0 if wanted == "auto" else wanted
    if "seeds" not in model.uses and (seeded or fixed < 2):
        raise SeedTopicError(
            "This config takes no seeds. Give it only the number of topics, as --unseeded N."
        )
    if "seeds" in model.uses and not seeded:
        raise SeedTopicError("This config needs seeds. Give --seeds, or choose one without, such as lda.")
    if fixed and not model.supports_free_topics:
        raise SeedTopicError(f"{type(model).__name__} cannot learn free topics. Use --unseeded 0.")
    if seeded + fixed > MOST_TOPICS:
        raise SeedTopicError(f"{seeded + fixed:,} topics were asked for. Ask for at most {MOST_TOPICS:,}.")
    if seeded == 1 and wanted == 0 and model.supports_free_topics:
        raise SeedTopicError(
            "A single topic would take every document. Seed another, or use --unseeded auto."
        )
    for name in sorted(given - usable_inputs(model)):
        warn(f"This config does not use --{name.replace('_', '-')}. `seedtopic configs` lists those that do.")
    for name, sources in (("links", {"links"}), ("must_links", {"must_links", "word_vectors"})):
        if name in model.uses and not given & sources:
            warn(f"This config is made for --{name.replace('_', '-')}, and goes on without any.")
    return wanted


def fit_topics(
    recipe: Recipe, task: Task, wanted: Unseeded, device: torch.device, provenance: dict[str, Any]
) -> FittedTopics:
    """`wanted` comes from `check_choices`. `provenance` is any JSON data, to keep with the model."""
    model, seeds = recipe.model, task.seeds
    rows = _rows_to_learn_from(recipe, task)
    counts = task.counts if len(rows) == len(task.counts) else task.counts.take(rows)
    if not counts.matrix.nnz:
        raise SeedTopicError("The documents hold no words. Check that the right texts or column were given.")
    vocabulary = recipe.preprocessing.choose_vocabulary(counts, seeds.terms)
    seeds.report_missing(vocabulary, counts.words)
    seeds.report_twins(vocabulary)
    matrix = vocabulary.align(counts)
    if len(filled := np.flatnonzero(np.diff(matrix.indptr))) < len(rows):
        rows, matrix = rows[filled], matrix[filled]
    _check_size(len(rows), len(vocabulary), len(seeds.topics), 0 if wanted == "auto" else wanted)
    logger.info(
        "Fitting %s documents with %s distinct words on %s", f"{len(rows):,}", f"{len(vocabulary):,}", device
    )
    corpus = Corpus(as_batch(model, matrix, map(task.counts.source.text, rows), device))

    with repeatable(task.random_state, device):
        seeded = Problem.of(
            corpus,
            words=vocabulary.words,
            sequences=lambda: vocabulary.sequences(task.counts.take(rows)),
            **_tensors(recipe, task, rows, vocabulary, device),
        )
        problem = with_free_topics(seeded, wanted)
        logger.info("Topics: %d, of which %d are seeded", problem.shape.topics, problem.seeded_topics)
        with device:
            model.allocate(problem.shape)
        with torch.enable_grad():
            history = model.fit(problem)
        with torch.no_grad():
            word_scores = recipe.ranking(model.eval(), corpus).cpu().numpy()
    return FittedTopics(model, vocabulary, seeds, word_scores, history, provenance, rows)


def _rows_to_learn_from(recipe: Recipe, task: Task) -> NDArray[np.intp]:
    rows = np.arange(len(task.counts)) if task.rows is None else np.asarray(task.rows, np.intp)
    if recipe.most_documents is None or len(rows) <= recipe.most_documents or "links" in recipe.model.uses:
        return rows
    logger.info("Learning from a sample of the %s documents", f"{len(rows):,}")
    return sample_rows(task.counts, rows, recipe.most_documents, task.seeds.terms, task.random_state)


def _check_size(documents: int, words: int, seeded: int, free: int) -> None:
    if not words:
        raise SeedTopicError(
            "No word passes the vocabulary's filters. Add documents, or relax Preprocessing."
        )
    if free > documents:
        raise SeedTopicError(f"{documents:,} documents cannot fill {free:,} free topics. Lower --unseeded.")
    for size, name, cure in (
        (words, "words", "Preprocessing.max_words"),
        (documents, "documents", "Recipe.most_documents"),
    ):
        if size * (seeded + free) > MOST_TABLE_CELLS:
            raise SeedTopicError(
                f"{size:,} {name} by {seeded + free:,} topics is over the limit of {MOST_TABLE_CELLS:,} "
                f"cells. Use fewer topics, or lower {cure}."
            )


def _tensors(
    recipe: Recipe, task: Task, rows: NDArray[np.intp], vocabulary: Vocabulary, device: torch.device
) -> dict[str, Any]:
    side, uses = task.side, recipe.model.uses
    weights, negative = (task.seeds.weights(vocabulary, negative) for negative in (False, True))
    is_shared = np.count_nonzero(weights) > np.count_nonzero(weights.any(axis=1))
    arrays = {
        "seeds": weights,
        "seed_ranks": task.seeds.ranks(vocabulary) if is_shared else None,
        "negative_seeds": negative if negative.any() else None,
        "links": None if side.links is None else links_within(side.links, rows, len(task.counts)),
        "must_links": recipe.must_links.choose(side, vocabulary) if "must_links" in uses else None,
        "word_vectors": side.vector_table(vocabulary),
    }
    return {name: torch.as_tensor(a, device=device) for name, a in arrays.items() if a is not None and len(a)}
