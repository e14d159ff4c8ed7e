import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat, PositiveInt

from seedtopic.core.kinds import Reseeding
from seedtopic.core.labelled import Labelled, topic_flags
from seedtopic.core.seeds import Revision, Seeds
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.vocabulary import Vocabulary, carries_meaning, spread_of
from seedtopic.registry import register
from seedtopic.registry.arguments import Share


@register("reseeding", "SeedsByEvidence")
class SeedsByEvidence(Reseeding):
    """Mute a seed that the labels contradict, and give words to a topic that has no seed.

    A labelled document has one vote, which its seeds share. A seed is muted if at least `against` votes say
    another topic, and under the share `support` its own. A topic without a seed takes up to `words` words
    from its documents: those that most of them hold, and few other documents. Each must score at least
    `least` times as much as the best.
    """

    def __init__(
        self, against: PositiveFloat = 3.0, support: Share = 0.1, words: PositiveInt = 5, least: Share = 0.35
    ) -> None:
        super().__init__()
        self.against = against
        self.support = support
        self.words = words
        self.least = least

    def forward(self, seeds: Seeds, counts: Counts, labelled: Labelled) -> Revision:
        names = [*seeds.topics, *labelled.new_topics]
        flags, own_counts = topic_flags(labelled.topics, names)[:, :-1], counts.take(labelled.rows)
        muted = self._contradicted(seeds, own_counts, flags)
        left = seeds.revised(Revision(muted, {}))
        terms = Vocabulary(left.terms, counts.rules)
        places = terms.find_all(counts.words)
        is_taken = np.append(left.weights(terms).any(axis=1), False)[places]
        is_free = carries_meaning(counts.words, counts.rules) & ~is_taken
        occurs = np.isin(np.arange(len(terms)), places)
        added = {}
        for topic, name in enumerate(names):
            if (name in muted or name in labelled.new_topics) and not occurs[
                list(left.located(name, terms))
            ].any():
                if words := self._marking(counts, own_counts, flags[:, topic], is_free):
                    added[name] = words
                else:
                    muted.pop(name, None)  # a poor seed is better than none
        return Revision(muted, added)

    def _contradicted(self, seeds: Seeds, counts: Counts, flags: NDArray[np.bool_]) -> dict[str, list[str]]:
        terms = Vocabulary(seeds.terms, counts.rules)
        owners = seeds.weights(terms) > 0
        held = terms.align(counts).toarray() * owners.any(axis=1)
        votes = held / held.sum(axis=1, keepdims=True).clip(1)
        # A shared seed is right in any of its topics.
        right = (votes * (flags[:, : len(seeds.topics)] @ owners.T)).sum(axis=0)
        total = votes.sum(axis=0)
        is_wrong = (total - right >= self.against) & (right < self.support * total)
        wrong = {
            name: [seed.typed for at, seed in seeds.located(name, terms).items() if is_wrong[at]]
            for name in seeds.topics
        }
        return {name: typed for name, typed in wrong.items() if typed}

    def _marking(
        self, counts: Counts, own_counts: Counts, is_member: NDArray[np.bool_], is_free: NDArray[np.bool_]
    ) -> list[str]:
        """Scored by (holders * log lift) ^ 2, times their share of the labelled holders."""
        holders, spread = spread_of(own_counts.matrix[is_member]), spread_of(counts.matrix)
        lift = holders / max(is_member.sum(), 1) * len(counts) / spread.clip(1)
        purity = holders / spread_of(own_counts.matrix).clip(1)
        # A word that only these documents hold would bring no others.
        reach = 1 - holders / (spread + 1)
        scores = is_free * (holders * np.log(lift.clip(1))) ** 2 * purity * reach
        good = np.flatnonzero(scores > self.least * scores.max(initial=0)).tolist()
        return [word for _, word in sorted((-scores[at], counts.words[at]) for at in good)[: self.words]]
