"""The path from documents and seeds to fitted topics."""

import logging
from typing import Literal

import numpy as np
import torch

from seedtopic.core.corpus import Corpus
from seedtopic.core.fitted import FittedTopics
from seedtopic.core.free_topics import start_free_topics
from seedtopic.core.problem import Problem
from seedtopic.core.recipe import Recipe
from seedtopic.core.runtime import repeatable
from seedtopic.core.seeds import Seeds
from seedtopic.core.sparse import SparseMatrix
from seedtopic.core.text.counting import Counts
from seedtopic.errors import SeedTopicError

logger = logging.getLogger(__name__)
MOST_TOPICS = 1000


def fit_topics(
    recipe: Recipe,
    counts: Counts,
    seeds: Seeds,
    *,
    unseeded: int | Literal["auto"] | None,
    language: str,
    device: torch.device,
    random_state: int,
) -> FittedTopics:
    if not counts.matrix.nnz:
        raise SeedTopicError("The documents hold no words. Check that the right texts or column were given.")
    vocabulary = recipe.preprocessing.choose_vocabulary(counts, seeds.terms, language)
    seeds.report_missing(vocabulary)
    seeds.report_twins(vocabulary)
    matrix = vocabulary.align(counts)
    if not (has_words := np.diff(matrix.indptr) > 0).all():
        matrix = matrix[has_words]
    corpus = Corpus(SparseMatrix.from_scipy(matrix, device))
    logger.info(
        "Fitting %s documents with %s distinct words on %s",
        f"{len(corpus):,}",
        f"{len(vocabulary):,}",
        device,
    )

    model = recipe.model
    wanted = _free_topics_wanted(recipe, unseeded, len(seeds.topics), len(corpus))
    with repeatable(random_state, device):
        mask = torch.as_tensor(seeds.mask(vocabulary), device=device)
        problem = Problem.of(corpus, mask, start_free_topics(corpus, mask, wanted))
        logger.info("Topics: %d, of which %d are seeded", problem.shape.topics, problem.seeded_topics)
        with device:
            model.allocate(problem.shape)
        with torch.enable_grad():
            history = model.fit(problem)
    with torch.no_grad():
        word_scores = recipe.ranking(model.eval().topic_words(), corpus).cpu().numpy()
    return FittedTopics(model, vocabulary, seeds, word_scores, history)


def _free_topics_wanted(
    recipe: Recipe, unseeded: int | Literal["auto"] | None, seeded: int, documents: int
) -> int | Literal["auto"]:
    wanted = recipe.unseeded if unseeded is None else unseeded
    if wanted == "auto" and not recipe.model.supports_free_topics:
        wanted = 0
    fixed = 0 if wanted == "auto" else wanted
    if fixed and not recipe.model.supports_free_topics:
        raise SeedTopicError(f"{type(recipe.model).__name__} cannot learn free topics. Use --unseeded 0.")
    if seeded + fixed > MOST_TOPICS:
        raise SeedTopicError(f"{seeded + fixed:,} topics were asked for. Ask for at most {MOST_TOPICS:,}.")
    if fixed > documents:
        raise SeedTopicError(f"{documents:,} documents cannot fill {fixed:,} free topics. Lower --unseeded.")
    if seeded == 1 and wanted == 0 and recipe.model.supports_free_topics:
        raise SeedTopicError(
            "A single topic would take every document. Seed another, or use --unseeded auto."
        )
    return wanted
