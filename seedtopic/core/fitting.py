"""The one path from a config, documents and guidance to a fit."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from seedtopic.core.choices import check_size, free_topics_wanted, usable_inputs, warn_of_inputs
from seedtopic.core.config import Config
from seedtopic.core.dataset import Dataset
from seedtopic.core.declared import Declared
from seedtopic.core.descriptions import description_words
from seedtopic.core.fitted import Fit
from seedtopic.core.guidance import Guidance, links_within
from seedtopic.core.kinds.base import History
from seedtopic.core.label_learning import corrected, examples_among, labels_to_learn, seed_revision
from seedtopic.core.labelled import KnownLabels
from seedtopic.core.monitor import Monitor, Score
from seedtopic.core.problem import Problem
from seedtopic.core.recipe import Recipe
from seedtopic.core.runtime import device_for, repeatable
from seedtopic.core.scoring import score
from seedtopic.core.seed_counts import count_for_seeds
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.counting import Counts
from seedtopic.core.training_set import Sample, TrainingSet, training_set
from seedtopic.errors import quoted
from seedtopic.registry import to_spec

logger = logging.getLogger(__name__)


@torch.inference_mode(False)
def fit(
    config: Config,
    dataset: Dataset,
    guidance: Guidance,
    *,
    device: torch.device | None,
    rows: Sequence[int] | None = None,
    monitor: Monitor | None = None,
    validate: Callable[[Fit, str], Score] | None = None,
) -> Fit:
    """Learn from all documents, or those in `rows`. It builds a fresh model, and changes no argument.

    `validate` gives a named score of the unfinished fit, if the config asks for one. Without a `device`, the
    size of the work decides.
    """
    recipe, resolved_config = config.build()
    device = device or device_for(recipe.model, len(dataset if rows is None else rows))
    model, seeds, labelled = recipe.model, guidance.seeds, labels_to_learn(recipe, guidance.labels)
    wanted = free_topics_wanted(recipe, seeds, config.unseeded, len(labelled.new_topics) if labelled else 0)
    warn_of_inputs(model, guidance.given - {"labels"})
    sample = Sample.drawn(config, recipe, seeds, dataset, rows, labelled)
    dataset, labelled = sample.dataset, sample.labelled
    seeds, counts, derived = _with_descriptions(config, recipe, seeds, sample)
    of_labels: dict[str, Any] = {}
    if labelled:
        beliefs = partial(_beliefs_without_labels, config, dataset, guidance, device, sample.rows, validate)
        revision = seed_revision(recipe, seeds, counts, labelled, beliefs)
        seeds = seeds.revised(revision)
        of_labels = {"revision": revision, "labels": KnownLabels.to_save(labelled, dataset)}
    training = training_set(recipe, sample, counts, seeds, config.random_state, device)
    splitting, counts, chosen, owners, corpus, vocabulary, familiarity = training
    check_size(len(chosen), len(vocabulary), len(seeds.topics), 0 if wanted == "auto" else wanted)
    texts = f"{len(chosen):,} {'passages' if splitting.in_training else 'documents'}"
    logger.info("Fitting %s with %s distinct words on %s", texts, f"{len(vocabulary):,}", device)

    declared = Declared.by(recipe)
    provenance = {
        "parameters": config.parameters,
        "resolved_config": resolved_config,
        "columns": dataset.source.columns,
        "named_columns": dict(dataset.named_columns),
        "declared_columns": declared.columns,
        "description_words": derived,
        "familiarity": familiarity and asdict(familiarity),
        "review": to_spec(recipe.review),
        **of_labels,
    }

    def as_fit(history: History) -> Fit:
        with torch.no_grad():
            word_scores = recipe.ranking(model.eval(), corpus).cpu().numpy()
        whole = None if splitting.in_training else sample.places[chosen]
        return Fit(
            model, vocabulary, seeds, word_scores, history, provenance, recipe.sharing, splitting, whole
        )

    score_so_far = (lambda name: validate(as_fit({}), name)) if validate else None
    monitor = replace(monitor or Monitor(), validate=score_so_far, validation={})
    with repeatable(config.random_state, device):
        problem = Problem.of(
            corpus,
            words=vocabulary.words,
            sequences=lambda: vocabulary.sequences(counts.take(chosen)),
            seeded_names=list(seeds.topics),
            descriptions=seeds.descriptions,
            language=counts.rules.language,
            owners=torch.as_tensor(owners, device=device) if splitting.in_training else None,
            vouched=range(len(seeds.topics)) if wanted == 0 else (),
            examples=examples_among(owners, labelled, seeds, device) if labelled else None,
            monitor=monitor,
            **declared.inputs(dataset, owners, config.files),
            **_tensors(recipe, replace(guidance, seeds=seeds), training),
        )
        if recipe.seed_weighting:
            problem = replace(problem, seeds=recipe.seed_weighting(problem))
        if wanted != 0:
            problem = recipe.free_topics(problem, wanted)
        logger.info("Topics: %d, of which %d are seeded", problem.shape.topics, problem.seeded_topics)
        with device:
            model.allocate(problem.shape)
        with torch.enable_grad():
            history = model.fit(problem)
        if labelled:
            model = corrected(recipe, model, problem, labelled)
        provenance["validation"] = monitor.validation
        return as_fit(history)


def _with_descriptions(
    config: Config, recipe: Recipe, seeds: Seeds, sample: Sample
) -> tuple[Seeds, Counts, dict[str, list[str]]]:
    """The seeds with the words of their descriptions, the sample's counts for them, and those words."""
    counts = count_for_seeds(sample.dataset, seeds, recipe.preprocessing, config.language, sample.rows)
    if derived := description_words(seeds, counts, sample.rows):
        seeds = seeds.with_derived(derived)
        counts = count_for_seeds(sample.dataset, seeds, recipe.preprocessing, config.language, sample.rows)
        for name, words in derived.items():
            logger.info("Topic %r: from its description, %s also count as seeds", name, quoted(words))
    return seeds, counts, derived


def _beliefs_without_labels(
    config: Config,
    dataset: Dataset,
    guidance: Guidance,
    device: torch.device,
    rows: Sequence[int] | None,
    validate: Callable[[Fit, str], Score] | None,
) -> NDArray[np.float32]:
    logger.info("The labels speak against a seed. To judge that, a fit without them comes first")
    if len(guidance.seeds.topics) == 1:  # without the topics that labels add, it would stand alone
        config = replace(config, unseeded="auto")
    fitted = fit(config, dataset, replace(guidance, labels=None), device=device, rows=rows, validate=validate)
    return score(fitted, dataset).probabilities


def _tensors(recipe: Recipe, guidance: Guidance, training: TrainingSet) -> dict[str, Any]:
    guidance, vocabulary = guidance.only(usable_inputs(recipe.model)), training.vocabulary
    seeds, uses, vectors = guidance.seeds, recipe.model.uses, guidance.vector_table(vocabulary)
    weights, negative = (seeds.weights(vocabulary, negative) for negative in (False, True))
    links, device = guidance.links, training.corpus.device
    arrays = {
        "seeds": weights,
        "seed_ranks": seeds.ranks(vocabulary),
        "negative_seeds": negative if negative.any() else None,
        "links": None if links is None else links_within(links, training.rows, len(training.counts)),
        "must_links": recipe.must_links.choose(guidance, vocabulary, vectors)
        if "must_links" in uses
        else None,
        "word_vectors": vectors if "word_vectors" in uses else None,
    }
    return {name: torch.as_tensor(a, device=device) for name, a in arrays.items() if a is not None and len(a)}
