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
from seedtopic.core.corpus import Corpus
from seedtopic.core.dataset import Dataset
from seedtopic.core.declared import Declared
from seedtopic.core.descriptions import description_words
from seedtopic.core.familiarity import Familiarity
from seedtopic.core.fitted import Fit
from seedtopic.core.guidance import Guidance, links_within
from seedtopic.core.kinds.base import History
from seedtopic.core.label_learning import (
    corrected,
    examples_among,
    labels_to_learn,
    seed_revision,
    with_labelled,
)
from seedtopic.core.labelled import KnownLabels
from seedtopic.core.monitor import Monitor, Score
from seedtopic.core.passages import Splitting, split
from seedtopic.core.problem import Problem
from seedtopic.core.recipe import Recipe
from seedtopic.core.runtime import device_for, repeatable
from seedtopic.core.sampling import Limits, Lottery, needs_sample, sample_counted
from seedtopic.core.scoring import score
from seedtopic.core.seed_counts import count_for_seeds
from seedtopic.core.seeds import Seeds
from seedtopic.core.sparse import SparseMatrix
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.patterns import find_patterns
from seedtopic.core.text.vocabulary import Vocabulary
from seedtopic.errors import SeedTopicError, quoted
from seedtopic.registry import to_spec

logger = logging.getLogger(__name__)
Rows = NDArray[np.intp]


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
    limits = Limits.of(recipe)
    in_corpus = np.arange(len(dataset))  # each document's row in the dataset that was given
    if needs_sample(dataset, limits):
        lottery = Lottery.of(config, recipe, seeds, dataset, rows)
        allowed = in_corpus if rows is None else in_corpus[rows]
        in_corpus = allowed[lottery.lots(dataset).take(allowed).winners(limits)[0]]
        if labelled:
            in_corpus = np.union1d(in_corpus, labelled.rows)
            labelled = replace(labelled, rows=np.searchsorted(in_corpus, labelled.rows))
        dataset, rows = lottery.sample(dataset, in_corpus), None
    elif labelled and rows is not None:
        rows = np.union1d(rows, labelled.rows).tolist()
    counts = count_for_seeds(dataset, seeds, recipe.preprocessing, config.language, rows)
    if derived := description_words(seeds, counts, rows):
        seeds = seeds.with_derived(derived)
        counts = count_for_seeds(dataset, seeds, recipe.preprocessing, config.language, rows)
        for name, words in derived.items():
            logger.info("Topic %r: from its description, %s also count as seeds", name, quoted(words))
    of_labels: dict[str, Any] = {}
    if labelled:
        beliefs = partial(_beliefs_without_labels, config, dataset, guidance, device, rows, validate)
        revision = seed_revision(recipe, seeds, counts, labelled, beliefs)
        seeds = seeds.revised(revision)
        of_labels = {"revision": revision, "labels": KnownLabels.to_save(labelled, dataset)}
    owners = np.arange(len(dataset))  # the document of each row of the counts
    training = owners if rows is None else np.asarray(rows, np.intp)
    cuttable = training[:0] if "links" in model.uses else training  # links join whole documents
    splitting = Splitting.choose(recipe.passages, recipe.sharing.splitter, counts, cuttable)
    if splitting.in_training:
        passages = split(dataset, training, recipe.sharing.splitter, splitting, counts.rules)
        counts = passages.dataset.counts(counts.rules, find_patterns(seeds.terms, counts.rules))
        owners, rows = passages.documents, None
        logger.info("Cut %s documents into %s passages", f"{len(training):,}", f"{len(counts):,}")
    chosen = _rows_to_learn_from(recipe, counts, rows)
    if (splitting.in_training or counts.tokens is None) and len(chosen) > limits.documents:
        chosen = sample_counted(counts, chosen, limits, seeds, config.random_state)
    chosen = with_labelled(chosen, owners, labelled) if labelled else chosen
    vocabulary, corpus, chosen, familiarity = _training_corpus(recipe, counts, chosen, seeds, device)
    if labelled and corpus.texts is None:  # the correction reads them
        corpus = replace(corpus, texts=list(counts.source.texts(chosen)))
    check_size(len(chosen), len(vocabulary), len(seeds.topics), 0 if wanted == "auto" else wanted)
    logger.info(
        "Fitting %s %s with %s distinct words on %s",
        f"{len(chosen):,}",
        "passages" if splitting.in_training else "documents",
        f"{len(vocabulary):,}",
        device,
    )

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
        whole = None if splitting.in_training else in_corpus[chosen]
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
            owners=torch.as_tensor(owners[chosen], device=device) if splitting.in_training else None,
            vouched=range(len(seeds.topics)) if wanted == 0 else (),
            examples=examples_among(owners[chosen], labelled, seeds, device) if labelled else None,
            monitor=monitor,
            **declared.inputs(dataset, owners[chosen], config.files),
            **_tensors(
                recipe,
                replace(guidance, seeds=seeds).only(usable_inputs(model)),
                vocabulary,
                chosen,
                len(counts),
                device,
            ),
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


def _rows_to_learn_from(recipe: Recipe, counts: Counts, rows: Sequence[int] | None) -> Rows:
    allowed = np.arange(len(counts)) if rows is None else np.asarray(rows, np.intp)
    if "links" in recipe.model.uses:
        return allowed
    declared = Declared.by(recipe)
    # With an id or a column of their own, two documents are no copies.
    if recipe.selection and not (declared.ids or declared.columns):
        allowed = allowed[recipe.selection(counts.matrix if rows is None else counts.matrix[allowed])]
    return allowed


def _training_corpus(
    recipe: Recipe, counts: Counts, rows: Rows, seeds: Seeds, device: torch.device
) -> tuple[Vocabulary, Corpus, Rows, Familiarity | None]:
    """The model's words, and those of these rows that hold any."""
    is_whole = np.array_equal(rows, np.arange(len(counts)))
    training = counts if is_whole else replace(counts, tokens=None).take(rows)
    if not training.matrix.nnz:
        raise SeedTopicError("The documents hold no words. Check that the right texts or column were given.")
    vocabulary = recipe.preprocessing.choose_vocabulary(training, seeds.terms)
    seeds.report_missing(vocabulary, training.words, "descriptions" in recipe.model.uses)
    seeds.report_twins(vocabulary)
    matrix = vocabulary.align(training)
    if len(filled := np.flatnonzero(np.diff(matrix.indptr))) < len(rows):
        rows, matrix = rows[filled], matrix[filled]
    texts = list(counts.source.texts(rows)) if "texts" in recipe.model.uses else None
    enough = recipe.enough_known
    familiarity = None if enough is None else Familiarity.of(training, vocabulary, enough)
    return vocabulary, Corpus(SparseMatrix.from_scipy(matrix, device), texts), rows, familiarity


def _tensors(
    recipe: Recipe,
    guidance: Guidance,
    vocabulary: Vocabulary,
    rows: Rows,
    documents: int,
    device: torch.device,
) -> dict[str, Any]:
    seeds, uses, vectors = guidance.seeds, recipe.model.uses, guidance.vector_table(vocabulary)
    weights, negative = (seeds.weights(vocabulary, negative) for negative in (False, True))
    arrays = {
        "seeds": weights,
        "seed_ranks": seeds.ranks(vocabulary),
        "negative_seeds": negative if negative.any() else None,
        "links": None if guidance.links is None else links_within(guidance.links, rows, documents),
        "must_links": recipe.must_links.choose(guidance, vocabulary, vectors)
        if "must_links" in uses
        else None,
        "word_vectors": vectors if "word_vectors" in uses else None,
    }
    return {name: torch.as_tensor(a, device=device) for name, a in arrays.items() if a is not None and len(a)}
