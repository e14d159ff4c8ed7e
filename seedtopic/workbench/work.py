"""What the user has made, and each edit of it. An edit names what it changes, so edits of two tabs add up."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from seedtopic.core.label_matching import Topics, topics_named
from seedtopic.core.names import find_name, with_other
from seedtopic.core.seeds import Seed, Seeds, split_seeds
from seedtopic.errors import SeedTopicError


class Drawn(NamedTuple):
    """A document of the audit's sample."""

    draw: str
    answer: Topics | None = None


@dataclass(frozen=True)
class Work:
    seeds: dict[str, list[str]] = field(default_factory=dict)
    labels: dict[int, Topics] = field(default_factory=dict)
    """By the document's row."""
    sample: dict[int, Drawn] = field(default_factory=dict)
    """By the document's row, in the order of the draw."""

    @property
    def topics(self) -> list[str]:
        """Those with seeds, and then those that only labels name."""
        labelled = {name for names in self.labels.values() for name in names}
        return [*self.seeds, *sorted(labelled - set(self.seeds))]

    def fits_as(self, other: "Work") -> bool:
        """Whether both give the same model. The order of topics counts, and an audit does not."""
        return list(self.seeds.items()) == list(other.seeds.items()) and self.labels == other.labels

    def label_text(self, label: Topics | None) -> str:
        """As in a labels file."""
        return "" if label is None else "; ".join(label) or with_other(self.topics)[-1]

    def require_readable(self) -> None:
        """Refuse names that the saved files could not tell apart, or the work could not be resumed."""
        labels = set(self.labels.values())
        answers = {drawn.answer for drawn in self.sample.values() if drawn.answer is not None}
        for given, known in ((labels, list(self.seeds)), (answers, self.topics)):
            cells = {self.label_text(label): label for label in given}
            try:
                is_faithful = topics_named(cells, known)[0] == cells
            except SeedTopicError:
                is_faithful = False
            if not is_faithful:
                raise SeedTopicError(
                    "This name is too like one that your labels or your audit use. Choose another."
                )

    def with_topic(self, name: str, typed: str) -> "Work":
        self._require_unused(name)
        return self._with_seeds(self.seeds | {name: _seeds_in(typed)})

    def with_seeds(self, topic: str, typed: str) -> "Work":
        """A seed that the topic has already takes its new weight or sign."""
        self._require_known(topic)
        by_term = {Seed.parse(seed).term: seed for seed in [*self.seeds.get(topic, ()), *_seeds_in(typed)]}
        return self._with_seeds(self.seeds | {topic: list(by_term.values())})

    def without_seed(self, topic: str, seed: str) -> "Work":
        self._require_known(topic)
        rest = [own for own in self.seeds.get(topic, ()) if own != seed]
        if all(own.startswith("-") for own in rest):
            raise SeedTopicError(f"Topic {topic!r} needs a seed. Add another first, or remove the topic.")
        return self._with_seeds(self.seeds | {topic: rest})

    def renamed(self, topic: str, name: str) -> "Work":
        self._require_known(topic)
        self._require_unused(name, but=topic)

        def rename(names: Topics) -> Topics:
            return tuple(name if own == topic else own for own in names)

        return Work(
            labels={row: rename(names) for row, names in self.labels.items()},
            sample={
                row: Drawn(draw, answer and rename(answer)) for row, (draw, answer) in self.sample.items()
            },
        )._with_seeds({name if own == topic else own: seeds for own, seeds in self.seeds.items()})

    def without_topic(self, topic: str) -> "Work":
        """Its labels go too, since they would bring it back. In an audit, it then counts as other."""
        self._require_known(topic)
        labels = {
            row: tuple(name for name in names if name != topic)
            for row, names in self.labels.items()
            if names != (topic,)
        }
        return Work({name: own for name, own in self.seeds.items() if name != topic}, labels, self.sample)

    def with_label(self, row: int, typed: str, seen: str) -> "Work":
        """An empty label takes it away. `seen` is the label that the page showed."""
        labels, label = dict(self.labels), self._new_label(typed, seen, self.labels.get(row))
        if label is None:
            labels.pop(row, None)
        else:
            labels[row] = label
        return replace(self, labels=labels)

    def with_answer(self, row: int, typed: str, seen: str) -> "Work":
        if row not in self.sample:
            raise SeedTopicError("This document is no longer in the sample.")
        draw, earlier = self.sample[row]
        return replace(self, sample=self.sample | {row: Drawn(draw, self._new_label(typed, seen, earlier))})

    def with_sample(self, draws: dict[int, str]) -> "Work":
        return replace(self, sample={row: Drawn(draw) for row, draw in draws.items()})

    def _new_label(self, typed: str, seen: str, earlier: Topics | None) -> Topics | None:
        if self.label_text(earlier) != seen:
            raise SeedTopicError(
                f"Another tab has just changed this label to {self.label_text(earlier) or 'none'!r}. "
                "Choose again to replace it."
            )
        return topics_named([typed], self.topics)[0][typed] if typed else None

    def _with_seeds(self, seeds: dict[str, list[str]]) -> "Work":
        return replace(self, seeds=Seeds.parse(seeds or None).as_typed())

    def _require_known(self, topic: str) -> None:
        if topic not in self.topics:
            raise SeedTopicError(f"There is no topic {topic!r} any more. Another tab may have changed it.")

    def _require_unused(self, name: str, but: str | None = None) -> None:
        Seeds.parse({name: ["seed"]})
        if (taken := find_name(name, self.topics)) not in (None, but):
            raise SeedTopicError(f"There is a topic {taken!r} already. Choose another name.")


def _seeds_in(typed: str) -> list[str]:
    if not (seeds := split_seeds(typed)):
        raise SeedTopicError("Give a seed: a word that the topic's documents use.")
    return seeds
