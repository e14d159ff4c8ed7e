import torch
from pydantic import NonNegativeInt, PositiveFloat
from torch import Tensor

from seedtopic.components.leading import led_by
from seedtopic.core.corpus import normalize
from seedtopic.core.kinds import RollUp, Shares
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import register
from seedtopic.registry.arguments import Share


@register("roll_up", "ContextRollUp")
class ContextRollUp(RollUp):
    """Judge each passage in the light of its document and its two neighbours, and average by length.

    A passage keeps the topic of the one before it with probability `stickiness`, and otherwise draws one from
    its document's shares, of which the part `floor` is spread over all topics. Passages and shares are worked
    out in turn, `rounds` times; with none, the shares are a plain mean. The probability that a topic is the
    main one is in proportion to its share to the power `sharpness`. But a model that learned from whole
    documents keeps its own answer, if that topic has over the part `overruled` of the largest share.
    """

    def __init__(
        self,
        rounds: NonNegativeInt = 3,
        stickiness: Share = 0.3,
        floor: Share = 0.05,
        sharpness: PositiveFloat = 4.0,
        overruled: Share = 0.75,
    ) -> None:
        super().__init__()
        self.rounds = rounds
        self.stickiness = stickiness
        self.floor = floor
        self.sharpness = sharpness
        self.overruled = overruled

    def forward(
        self, passages: Tensor, lengths: SparseMatrix, whole: Tensor | None = None
    ) -> tuple[Shares, Tensor]:
        mean, documents = lengths.normalize_rows(), lengths.pattern.rows
        # A passage without an answer takes that of the rest of its document.
        beliefs = passages = passages.where(
            passages.any(1, keepdim=True), normalize(mean @ passages, 1)[documents]
        )
        for _ in range(self.rounds):
            prior = ((1 - self.floor) * (mean @ beliefs) + self.floor / passages.shape[1])[documents]
            alone = normalize(passages * prior, 1)
            beliefs = normalize(alone * self._neighbours(alone / prior.clamp_min(1e-30), documents), 1)
        shares = mean @ beliefs
        probabilities = normalize(shares**self.sharpness, 1)
        if whole is not None:
            main = whole.argmax(1)
            stands = shares.gather(1, main[:, None]) > self.overruled * shares.amax(1, keepdim=True)
            probabilities, shares = (
                whole.where(stands, probabilities),
                led_by(shares, main).where(stands, shares),
            )
        return Shares(probabilities, shares), beliefs

    def _neighbours(self, lift: Tensor, documents: Tensor) -> Tensor:
        """What the passages on either side say for each topic. `lift` is their belief over their prior."""
        support = 1 - self.stickiness + self.stickiness * lift
        is_joined = (documents[1:] == documents[:-1])[:, None]
        product = torch.ones_like(lift)
        product[1:] *= support[:-1].where(is_joined, 1)
        product[:-1] *= support[1:].where(is_joined, 1)
        return product
