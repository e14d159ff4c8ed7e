"""The shares of groups of documents, corrected by an audit's sample."""

import numpy as np

from seedtopic.core.assignments import Assignments
from seedtopic.core.labelled import topic_flags
from seedtopic.core.sparse import membership
from seedtopic.errors import quoted, warn
from seedtopic.evaluation.audits.drawing import given_topics
from seedtopic.evaluation.audits.samples import Sample
from seedtopic.evaluation.shares.groups import Groups
from seedtopic.evaluation.shares.intervals import Estimates


def corrected_shares(assignments: Assignments, groups: Groups, sample: Sample) -> Estimates:
    """The share of each group's documents that the user would give to each topic.

    Those that the fit had labels for are counted as labelled. The sample speaks for the rest.
    """
    names, count = assignments.fit.named_topics, len(groups.names)
    known = assignments.fit.known_labels.among(assignments.dataset)
    flags = topic_flags(known.topics, names)[~known.is_copy]
    labelled = membership(groups.of_documents[known.rows[~known.is_copy]], count).T
    exact, rest = labelled @ (flags / flags.sum(axis=1, keepdims=True)), groups.sizes - labelled.sum(axis=1)

    # Where the sample is silent, the model's count stands, and nothing limits its error.
    given = membership(given_topics(assignments), len(names) + 1)
    by_model = (membership(groups.of_documents, count).T @ given).toarray() / groups.sizes[:, None]
    ends = np.stack([by_model, np.zeros_like(by_model), np.ones_like(by_model)])
    of_sample = groups.of_documents[sample.rows]
    reached = np.unique(of_sample[sample.counts & ~sample.unknown])
    for group in reached:
        inside = of_sample == group
        for topic, shares in enumerate(sample.shares.T):
            ends[:, group, topic] = sample.design.ratio(
                shares, sample.counts & inside, sample.unknown & inside
            )
    if missed := [groups.names[group] for group in np.setdiff1d(np.flatnonzero(rest), reached)]:
        warn(
            f"The sample has no document of {len(missed):,} groups, so their shares are not corrected: "
            f"{quoted(missed)}. Use fewer groups, or a larger sample."
        )
    share, low, high = (exact + rest[:, None] * ends) / groups.sizes[:, None]
    return Estimates(
        np.where(np.isin(np.arange(count), reached)[:, None], share, by_model.clip(low, high)), low, high
    )
