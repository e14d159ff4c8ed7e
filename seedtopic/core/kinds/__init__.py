"""The base class of each kind of component.

Shapes: B documents in a batch, V words, U distinct words in the batch, K topics, E embedding width.
"""

from seedtopic.core.kinds.base import Component, Model, Ranking
from seedtopic.core.kinds.network import Decoder, DocumentEncoder, Encoding, Posterior, WordEncoder
from seedtopic.core.kinds.objective import Augmentation, LossSource, Regularizer, Supervision, Targets
from seedtopic.core.kinds.training import Optimizer, Schedule

__all__ = [
    "Augmentation",
    "Component",
    "Decoder",
    "DocumentEncoder",
    "Encoding",
    "LossSource",
    "Model",
    "Optimizer",
    "Posterior",
    "Ranking",
    "Regularizer",
    "Schedule",
    "Supervision",
    "Targets",
    "WordEncoder",
]
