"""The steps that labels add to a fit."""

import logging

import numpy as np
import torch
from numpy.typing import NDArray

from seedtopic.core.kinds import Beliefs, Correction, Model
from seedtopic.core.labelled import Labelled, topic_flags
from seedtopic.core.problem import Examples, Problem
from seedtopic.core.recipe import Recipe
from seedtopic.core.seeds import Revision, Seeds
from seedtopic.core.text.counting import Counts
from seedtopic.errors import SeedTopicError, quoted, warn

logger = logging.getLogger(__name__)
Rows = NDArray[np.intp]


def require_learner(recipe: Recipe) -> None:
    if recipe.correction is None or "seeds" not in recipe.model.uses:
        raise SeedTopicError(
            "This config cannot learn from labels. Leave out --labels, or use a config that sets "
            "Recipe.correction, such as default."
        )


def labels_to_learn(recipe: Recipe, labelled: Labelled | None) -> Labelled | None:
    """None where there are none. A config that would ignore them refuses them."""
    if labelled is None:
        return None
    require_learner(recipe)
    if not labelled:
        warn("The labels are all empty, so the fit goes on without any. Fill in the column topic, and save.")
    return labelled or None


def seed_revision(
    recipe: Recipe, seeds: Seeds, counts: Counts, labelled: Labelled, beliefs: Beliefs
) -> Revision:
    revision = recipe.reseeding(seeds, counts, labelled, beliefs) if recipe.reseeding else Revision({}, {})
    if lacking := [name for name in labelled.new_topics if not revision.added.get(name)]:
        raise SeedTopicError(
            f"The labels name the new topics {quoted(lacking)}, and no words were found for them. "
            "Give each a seed, or label more of their documents."
        )
    for name, muted in revision.muted.items():
        logger.info("Topic %r: the labels contradict %s, which no longer count", name, quoted(muted))
    for name, words in revision.added.items():
        title = "New topic" if name in labelled.new_topics else "Topic"
        logger.info("%s %r: from its labels, %s count as seeds", title, name, quoted(words))
    return revision


def with_labelled(chosen: Rows, owners: Rows, labelled: Labelled) -> Rows:
    """The chosen rows of the counts, and then any others whose document, in `owners`, has a label."""
    return np.append(chosen, np.setdiff1d(np.flatnonzero(np.isin(owners, labelled.rows)), chosen))


def examples_among(owners: Rows, labelled: Labelled, seeds: Seeds, device: torch.device) -> Examples:
    """`owners` has the document of each row of a corpus."""
    rows = np.flatnonzero(np.isin(owners, labelled.rows))
    places = np.searchsorted(labelled.rows, owners[rows])
    arrays = rows, topic_flags(labelled.topics, list(seeds.topics))[places], np.bincount(places)[places]
    return Examples(*(torch.as_tensor(array, device=device) for array in arrays))


@torch.no_grad()
def corrected(recipe: Recipe, model: Model, problem: Problem, labelled: Labelled) -> Correction:
    assert recipe.correction is not None
    recipe.correction.correct(model.eval(), problem, needs_free=() in labelled.topics)
    logger.info("Learned from %s labelled documents", f"{len(labelled):,}")
    return recipe.correction
