"""From all documents to the corpus that a model learns from: a sample, its passages, and their words."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from seedtopic.core.config import Config
from seedtopic.core.corpus import Corpus
from seedtopic.core.dataset import Dataset
from seedtopic.core.declared import Declared
from seedtopic.core.familiarity import Familiarity
from seedtopic.core.label_learning import with_labelled
from seedtopic.core.labelled import Labelled
from seedtopic.core.passages import Splitting, split
from seedtopic.core.recipe import Recipe
from seedtopic.core.sampling import Limits, Lottery, Rows, needs_sample, sample_counted
from seedtopic.core.seeds import Seeds
from seedtopic.core.sparse import SparseMatrix
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.patterns import find_patterns
from seedtopic.core.text.vocabulary import Vocabulary
from seedtopic.errors import SeedTopicError

logger = logging.getLogger(__name__)


class Sample(NamedTuple):
    """The documents that a fit looks at. Those with a label are always among them."""

    dataset: Dataset
    rows: Sequence[int] | None
    """Those to learn from, if not all."""
    labelled: Labelled | None
    places: Rows
    """Each document's row in the dataset that was given."""

    @classmethod
    def drawn(
        cls,
        config: Config,
        recipe: Recipe,
        seeds: Seeds,
        dataset: Dataset,
        rows: Sequence[int] | None,
        labelled: Labelled | None,
    ) -> "Sample":
        """All of a dataset that is within the recipe's limits."""
        places, limits = np.arange(len(dataset)), Limits.of(recipe)
        if not needs_sample(dataset, limits):
            if labelled and rows is not None:
                rows = np.union1d(rows, labelled.rows).tolist()
            return cls(dataset, rows, labelled, places)
        lottery = Lottery.of(config, recipe, seeds, dataset, rows)
        allowed = places if rows is None else places[rows]
        places = allowed[lottery.lots(dataset).take(allowed).winners(limits)[0]]
        if labelled:
            places = np.union1d(places, labelled.rows)
            labelled = replace(labelled, rows=np.searchsorted(places, labelled.rows))
        return cls(lottery.sample(dataset, places), None, labelled, places)


class TrainingSet(NamedTuple):
    splitting: Splitting
    counts: Counts
    """Of the sample's documents, or of their passages."""
    rows: Rows
    """Those of the counts that make up the corpus."""
    owners: Rows
    """The document of each."""
    corpus: Corpus
    vocabulary: Vocabulary
    familiarity: Familiarity | None


def training_set(
    recipe: Recipe, sample: Sample, counts: Counts, seeds: Seeds, random_state: int, device: torch.device
) -> TrainingSet:
    """`counts` are those of the sample."""
    (dataset, rows, labelled, _), limits = sample, Limits.of(recipe)
    owners = np.arange(len(dataset))
    documents = owners if rows is None else np.asarray(rows, np.intp)
    cuttable = documents[:0] if "links" in recipe.model.uses else documents  # links join whole documents
    splitting = Splitting.choose(recipe.passages, recipe.sharing.splitter, counts, cuttable)
    if splitting.in_training:
        passages = split(dataset, documents, recipe.sharing.splitter, splitting, counts.rules)
        counts = passages.dataset.counts(counts.rules, find_patterns(seeds.terms, counts.rules))
        owners, rows = passages.documents, None
        logger.info("Cut %s documents into %s passages", f"{len(documents):,}", f"{len(counts):,}")
    chosen = _rows_to_learn_from(recipe, counts, rows)
    if (splitting.in_training or counts.tokens is None) and len(chosen) > limits.documents:
        chosen = sample_counted(counts, chosen, limits, seeds, random_state)
    chosen = with_labelled(chosen, owners, labelled) if labelled else chosen
    vocabulary, corpus, chosen, familiarity = _training_corpus(recipe, counts, chosen, seeds, device)
    if labelled and corpus.texts is None:  # the correction reads them
        corpus = replace(corpus, texts=list(counts.source.texts(chosen)))
    return TrainingSet(splitting, counts, chosen, owners[chosen], corpus, vocabulary, familiarity)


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
