"""Refuse a fit that cannot work, before any training."""

from seedtopic.core.config import Unseeded
from seedtopic.core.kinds import Model
from seedtopic.core.recipe import Recipe
from seedtopic.core.seeds import Seeds
from seedtopic.errors import SeedTopicError, warn

MOST_TOPICS = 1000
MOST_TABLE_CELLS = 200_000_000


def usable_inputs(model: Model) -> frozenset[str]:
    """Word vectors can stand in for a list of must-links."""
    return model.uses | ({"word_vectors"} if "must_links" in model.uses else set())


def free_topics_wanted(
    recipe: Recipe, seeds: Seeds, unseeded: Unseeded | None, new_topics: int = 0
) -> Unseeded:
    """The user's number or else the config's, if the model can work with it and with these seeds."""
    model, seeded = recipe.model, len(seeds.topics) + new_topics
    wanted = recipe.unseeded if unseeded is None else unseeded
    if wanted == "auto" and not model.supports_free_topics:
        wanted = 0
    fixed = 0 if wanted == "auto" else wanted
    if "seeds" not in model.uses and (seeded or fixed < 2):
        raise SeedTopicError(
            "This config takes no seeds. Give it only the number of topics, as --unseeded N."
        )
    if "seeds" in model.uses and not seeds.topics:
        raise SeedTopicError("This config needs seeds. Give --seeds, or choose one without, such as lda.")
    if fixed and not model.supports_free_topics:
        raise SeedTopicError(f"{type(model).__name__} cannot learn free topics. Use --unseeded 0.")
    if seeded + fixed > MOST_TOPICS:
        raise SeedTopicError(f"{seeded + fixed:,} topics were asked for. Ask for at most {MOST_TOPICS:,}.")
    if seeded == 1 and wanted == 0 and model.supports_free_topics:
        raise SeedTopicError(
            "A single topic would take every document. Seed another, or use --unseeded auto."
        )
    return wanted


def warn_of_inputs(model: Model, given: set[str]) -> None:
    for name in sorted(given - usable_inputs(model)):
        warn(f"This config does not use --{name.replace('_', '-')}. `seedtopic configs` lists those that do.")
    for name, sources in (("links", {"links"}), ("must_links", {"must_links", "word_vectors"})):
        if name in model.uses and not given & sources:
            warn(f"This config is made for --{name.replace('_', '-')}, and goes on without any.")


def check_size(documents: int, words: int, seeded: int, free: int) -> None:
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
