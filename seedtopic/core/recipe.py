"""Everything that a config decides."""

from typing import Literal

from pydantic import NonNegativeInt

from seedtopic.core.kinds import Model, Ranking
from seedtopic.core.text.vocabulary import Preprocessing
from seedtopic.registry import register


@register("settings", "Recipe")
class Recipe:
    """The root of every config: a model, the steps around it, and the default number of free topics."""

    def __init__(
        self,
        model: Model,
        preprocessing: Preprocessing,
        ranking: Ranking,
        unseeded: NonNegativeInt | Literal["auto"] = 0,
    ) -> None:
        self.model = model
        self.preprocessing = preprocessing
        self.ranking = ranking
        self.unseeded = unseeded
