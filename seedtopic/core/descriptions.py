"""A sentence among a topic's seeds describes the topic. Its telling words become seeds."""

from collections.abc import Sequence
from itertools import compress

from seedtopic.core.seeds import Seed, Seeds
from seedtopic.core.text.counting import Counts, spread_of
from seedtopic.core.text.vocabulary import Vocabulary, carries_meaning

# A phrase of this many words is a sentence, unless this many documents hold it word for word.
_SENTENCE_WORDS = 5
_QUOTING_DOCUMENTS = 3


def description_words(
    seeds: Seeds, counts: Counts, rows: Sequence[int] | None = None
) -> dict[str, list[str]]:
    """For each topic with a description, those of its words that the documents use and that are no seeds."""
    candidates = {name: [seed for seed in own if seed.may_describe] for name, own in seeds.topics.items()}
    if not any(candidates.values()):
        return {}
    spread = spread_of(counts.matrix if rows is None else counts.matrix[rows])

    def holders(terms: list[str]) -> list[int]:
        found = Vocabulary(terms, counts.rules).find_all(counts.words)
        return [int(spread[found == place].sum()) for place in range(len(terms))]

    def words_of(seed: Seed) -> list[str]:
        words = [word for piece in seed.term.split() for word in counts.rules.split(piece)]
        is_phrase = holders([seed.term])[0] >= (_QUOTING_DOCUMENTS if len(words) >= _SENTENCE_WORDS else 1)
        return [] if is_phrase else list(compress(words, carries_meaning(words, counts.rules)))

    found = {}
    for name, sentences in candidates.items():
        taken = {seed.term for seed in seeds.topics[name]}
        words = list(
            dict.fromkeys(word for seed in sentences for word in words_of(seed) if word not in taken)
        )
        if used := list(compress(words, holders(words))):
            found[name] = used
    return found
