import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from seedtopic.core.kinds import Beliefs, Reseeding
from seedtopic.core.labelled import Labelled, topic_flags
from seedtopic.core.seeds import Revision, Seeds
from seedtopic.core.text.counting import Counts, spread_of
from seedtopic.core.text.vocabulary import Vocabulary, carries_meaning
from seedtopic.registry import register
from seedtopic.registry.arguments import Share


@register("reseeding", "SeedsByEvidence")
class SeedsByEvidence(Reseeding):
    """Mute a seed that the labels contradict, and give words to a topic that has no seed.

    A labelled document has one vote, which its seeds share. A seed is muted if at most the share `support` of
    its votes are for its topic, and enough are against. That is `by_holders` times the root of the number of
    documents that hold it, but from `against` to `plenty`. People label close calls and errors, which say
    little of a seed. So a vote against counts in full only where the model was as sure as for the seed's
    median document.

    A topic without a seed takes up to `words` words that many of its documents hold, and few others. Each
    must score at least `least` times as much as the best.
    """

    def __init__(
        self,
        against: PositiveFloat = 2.5,
        by_holders: NonNegativeFloat = 0.7,
        plenty: PositiveFloat = 12.0,
        support: Share = 0.1,
        words: PositiveInt = 5,
        least: Share = 0.35,
    ) -> None:
        super().__init__()
        self.against = against
        self.by_holders = by_holders
        self.plenty = plenty
        self.support = support
        self.words = words
        self.least = least

    def forward(self, seeds: Seeds, counts: Counts, labelled: Labelled, beliefs: Beliefs) -> Revision:
        names = [*seeds.topics, *labelled.new_topics]
        flags, own_counts = topic_flags(labelled.topics, names)[:, :-1], counts.take(labelled.rows)
        muted = self._contradicted(seeds, counts, labelled.rows, flags, beliefs)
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

    def _contradicted(
        self, seeds: Seeds, counts: Counts, rows: NDArray[np.intp], flags: NDArray[np.bool_], beliefs: Beliefs
    ) -> dict[str, list[str]]:
        terms = Vocabulary(seeds.terms, counts.rules)
        owners, held = seeds.weights(terms) > 0, terms.align(counts)
        votes = held[rows].toarray() * owners.any(axis=1)
        votes /= votes.sum(axis=1, keepdims=True).clip(1)
        # A shared seed is right in any of its topics.
        against = votes * ~(flags[:, : len(seeds.topics)] @ owners.T)
        needed = np.clip(self.by_holders * np.sqrt(spread_of(held)), self.against, self.plenty)
        is_wrong = against.sum(axis=0) >= np.maximum(needed, (1 - self.support) * votes.sum(axis=0))
        probabilities = beliefs()[:, : len(seeds.topics)] if is_wrong.any() else np.empty((0, 0))
        for seed in np.flatnonzero(is_wrong):
            sureness = probabilities @ owners[seed]
            of_holders = np.sort(sureness[held[:, [seed]].nonzero()[0]])
            ranks = np.searchsorted(of_holders, sureness[rows], side="right") / len(of_holders)
            is_wrong[seed] = against[:, seed] @ (2 * ranks).clip(max=1) >= needed[seed]
        wrong = {
            name: [seed.typed for at, seed in seeds.located(name, terms).items() if is_wrong[at]]
            for name in seeds.topics
        }
        return {name: typed for name, typed in wrong.items() if typed}

    def _marking(
        self, counts: Counts, own_counts: Counts, is_member: NDArray[np.bool_], is_free: NDArray[np.bool_]
    ) -> list[str]:
        """Scored by (holders * log lift) ^ 2, times their share of the labelled holders."""
        holders, spread = spread_of(own_counts.matrix[is_member]), counts.spread
        lift = holders / max(is_member.sum(), 1) * len(counts) / spread.clip(1)
        purity = holders / own_counts.spread.clip(1)
        # A word that only these documents hold would bring no others.
        reach = 1 - holders / (spread + 1)
        scores = is_free * (holders * np.log(lift.clip(1))) ** 2 * purity * reach
        good = np.flatnonzero(scores > self.least * scores.max(initial=0)).tolist()
        return [word for _, word in sorted((-scores[at], counts.words[at]) for at in good)[: self.words]]
