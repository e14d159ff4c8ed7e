"""What a filled-in sample says of a model's answers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from seedtopic.core.assignments import Assignments
from seedtopic.core.names import with_other
from seedtopic.evaluation.audits.drawing import given_topics
from seedtopic.evaluation.audits.intervals import Estimate
from seedtopic.evaluation.audits.samples import Sample


class TopicAudit(NamedTuple):
    precision: Estimate
    recall: Estimate
    share: Estimate
    """Its true share of the documents, whatever the model says."""


@dataclass(frozen=True)
class Audit:
    """Estimates with 95% intervals, for the documents that the fit had no label for."""

    accuracy: Estimate
    topics: dict[str, TopicAudit]
    """The last is `other`, for free topics and for none."""
    documents: int
    """How many labels of the sample they rest on."""

    @classmethod
    def of(cls, assignments: Assignments, sample: Sample) -> "Audit":
        """An answer is right if the label names it, alone or among others."""
        given, ratio = given_topics(assignments)[sample.rows], sample.design.ratio
        is_right = sample.flags[np.arange(len(given)), given]
        counts, unknown, shares = sample.counts, sample.unknown, sample.shares
        topics = {}
        for topic, name in enumerate(with_other(assignments.fit.named_topics)):
            is_given = given == topic
            topics[name] = TopicAudit(
                ratio(is_right, counts & is_given, unknown & is_given, base_is_seen=True),
                ratio(is_given, counts & sample.flags[:, topic], unknown),
                ratio(shares[:, topic], counts, unknown),
            )
        return cls(ratio(is_right, counts, unknown), topics, int((counts & ~unknown).sum()))

    def as_dict(self) -> dict[str, Any]:
        """As `audit --json` prints it."""
        topics = {
            name: {what: estimate._asdict() for what, estimate in topic._asdict().items()}
            for name, topic in self.topics.items()
        }
        return {"accuracy": self.accuracy._asdict(), "topics": topics}
