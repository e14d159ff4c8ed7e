"""The components that stand between a model's answer and a document's shares."""

from seedtopic.core.kinds import Mixture, PassageSplitter, RollUp, Tagger
from seedtopic.registry import lookup, register


@register("settings", "Sharing")
class Sharing:
    """How a model's answer becomes each topic's share of a document. A saved model keeps these parts.

    A long document is cut by the `splitter`, and its passages' answers are joined by the `roll_up`. Any other
    goes to the `mixture`; without one, the model's own proportions are its shares. The `tagger` then names
    its topics. By default the parts are SentencePassages, ContextRollUp, no mixture, and ShareTagger.
    """

    def __init__(
        self,
        splitter: PassageSplitter | None = None,
        roll_up: RollUp | None = None,
        mixture: Mixture | None = None,
        tagger: Tagger | None = None,
    ) -> None:
        self.splitter: PassageSplitter = splitter or lookup("SentencePassages").cls()
        self.roll_up: RollUp = roll_up or lookup("ContextRollUp").cls()
        self.mixture = mixture
        self.tagger: Tagger = tagger or lookup("ShareTagger").cls()
