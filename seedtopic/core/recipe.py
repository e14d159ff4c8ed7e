"""Everything that a config decides."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from seedtopic.core.kinds import (
    Correction,
    FreeTopics,
    Model,
    Ranking,
    Reseeding,
    ReviewStrategy,
    SeedWeighting,
    Selection,
)
from seedtopic.core.must_links import MustLinks
from seedtopic.core.sharing import Sharing
from seedtopic.core.text.vocabulary import Preprocessing
from seedtopic.registry import lookup, register
from seedtopic.registry.arguments import Share


@register("settings", "Recipe")
class Recipe:
    """The root of every config: a model, the steps around it, and the default number of free topics.

    The model learns on the documents of `selection`, and on a sample if they are over `most_documents`.
    With that limit, a sample also ends at `most_characters`.
    `passages` says whether long documents are cut: 'auto', 'off', or the number of words in a passage.
    Confidence falls where the model knows less of a text than `enough_known` times the usual share.
    The documents change the seeds' weights through `seed_weighting`.
    Labels change the seeds through `reseeding`, and the answers through `correction`. Without that, they are
    refused. `review` chooses what to label next; by default it is CloseCalls.
    """

    def __init__(
        self,
        model: Model,
        preprocessing: Preprocessing,
        ranking: Ranking,
        unseeded: NonNegativeInt | Literal["auto"] = 0,
        most_documents: PositiveInt | None = None,
        must_links: MustLinks | None = None,
        free_topics: FreeTopics | None = None,
        passages: PositiveInt | Literal["auto", "off"] = "off",
        sharing: Sharing | None = None,
        selection: Selection | None = None,
        enough_known: Share | None = None,
        reseeding: Reseeding | None = None,
        correction: Correction | None = None,
        review: ReviewStrategy | None = None,
        most_characters: PositiveInt = 100_000_000,
        seed_weighting: SeedWeighting | None = None,
    ) -> None:
        self.model = model
        self.preprocessing = preprocessing
        self.ranking = ranking
        self.unseeded = unseeded
        self.most_documents = most_documents
        self.most_characters = most_characters
        self.must_links = must_links or MustLinks()
        self.free_topics = free_topics or lookup("SeedlessClusters").cls()
        self.passages = passages
        self.sharing = sharing or Sharing()
        self.selection = selection
        self.enough_known = enough_known
        self.reseeding = reseeding
        self.correction = correction
        self.review = review
        self.seed_weighting = seed_weighting
