"""Changes to a list of seeds, for the paper's studies of incomplete, noisy and transferred seeds."""

import numpy as np

from seedtopic.core.seeds import Seeds
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.vocabulary import Vocabulary
from seedtopic.errors import SeedTopicError


def first_topics(seeds: Seeds, count: int) -> Seeds:
    return Seeds(dict(list(seeds.topics.items())[:count]))


def with_wrong_seeds(seeds: Seeds, count: int, random_state: int) -> Seeds:
    """Add to each topic `count` seeds drawn from the other topics."""
    random, topics = np.random.default_rng(random_state), {}
    for name, own in seeds.topics.items():
        terms = {seed.term for seed in own}
        foreign = {
            s.term: s
            for others in seeds.topics.values()
            for s in others
            if s.weight > 0 and s.term not in terms
        }
        choices = list(foreign.values())
        topics[name] = [*own, *(choices[at] for at in random.permutation(len(choices))[:count])]
    return Seeds(topics)


def usable_topics(seeds: Seeds, counts: Counts) -> Seeds:
    """Leave out the topics none of whose seeds these documents have."""
    present = Vocabulary(
        [counts.words[word] for word in np.flatnonzero(counts.spread).tolist()], counts.rules
    )
    if not (topics := {name: own for name, own in seeds.topics.items() if seeds.located(name, present)}):
        raise SeedTopicError("No document contains any of the seeds. Use seeds in the documents' own words.")
    return Seeds(topics)
