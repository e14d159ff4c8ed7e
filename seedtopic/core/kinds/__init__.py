"""The base class of each kind of component.

Shapes: D training documents, B documents in a batch, V words, U distinct words in the batch, K topics,
E embedding width.
"""

from seedtopic.core.kinds.base import Component, Model, Ranking
from seedtopic.core.kinds.labelling import Beliefs, Correction, Pool, Reseeding, ReviewStrategy
from seedtopic.core.kinds.network import Decoder, DocumentEncoder, Encoding, Network, Posterior, WordEncoder
from seedtopic.core.kinds.objective import Augmentation, LossSource, Regularizer, Supervision, Targets
from seedtopic.core.kinds.refining import (
    Calibration,
    Embedder,
    FreeTopics,
    Refined,
    Refinement,
    Scorer,
    SeedWeighting,
    Selection,
    Strengths,
    Vectors,
    View,
)
from seedtopic.core.kinds.sharing import Mixture, PassageSplitter, RollUp, Shares, Tagger
from seedtopic.core.kinds.step import Step
from seedtopic.core.kinds.training import Optimizer, Schedule

__all__ = [
    "Augmentation",
    "Beliefs",
    "Calibration",
    "Component",
    "Correction",
    "Decoder",
    "DocumentEncoder",
    "Embedder",
    "Encoding",
    "FreeTopics",
    "LossSource",
    "Mixture",
    "Model",
    "Network",
    "Optimizer",
    "PassageSplitter",
    "Pool",
    "Posterior",
    "Ranking",
    "Refined",
    "Refinement",
    "Regularizer",
    "Reseeding",
    "ReviewStrategy",
    "RollUp",
    "Schedule",
    "Scorer",
    "SeedWeighting",
    "Selection",
    "Shares",
    "Step",
    "Strengths",
    "Supervision",
    "Tagger",
    "Targets",
    "Vectors",
    "View",
    "WordEncoder",
]
