"""A user who reviews documents in rounds, simulated from a corpus's own labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from seedtopic.core.assignments import assign
from seedtopic.core.dataset import Dataset
from seedtopic.core.fitted import Fit
from seedtopic.core.label_matching import Topics
from seedtopic.core.labelled import Labelled
from seedtopic.core.labels import read_label
from seedtopic.core.names import find_name, name_key
from seedtopic.evaluation.review import rows_to_review


@dataclass(frozen=True)
class SimulatedReview:
    documents: int
    round_size: int = 50
    wrong: float = 0.0
    """The chance that a label is another topic, or other, at random."""
    random_state: int = 0

    def rounds(
        self,
        fit_with: Callable[[Labelled | None], Fit],
        dataset: Dataset,
        truth: Sequence[str],
        rows: Sequence[int] | None = None,
    ) -> Iterator[Labelled]:
        """All labels so far, after each round. Only documents in `rows` that have a true label are shown."""
        shown = [row for row in (range(len(dataset)) if rows is None else rows) if truth[row].strip()]
        pool = dataset if len(shown) == len(dataset) else dataset.take(shown)
        random, labelled = np.random.default_rng(self.random_state), None
        labels: dict[int, Topics] = {}
        for done in range(0, self.documents, self.round_size):
            fitted = fit_with(labelled)
            count = min(self.round_size, self.documents - done)
            for place in rows_to_review(assign(fitted, pool), count).tolist():
                labels[shown[place]] = self._answer(truth[shown[place]], fitted.named_topics, random)
            in_order = sorted(labels)
            labelled = Labelled(np.array(in_order), [labels[row] for row in in_order], [])
            yield labelled

    def _answer(self, truth: str, names: Sequence[str], random: np.random.Generator) -> Topics:
        """A true label that names no seeded topic is other."""
        named = (find_name(name, names) for name in read_label(truth, set(map(name_key, names))).names)
        right = tuple(filter(None, named))
        if random.random() >= self.wrong:
            return right
        others = [topics for topics in [*((name,) for name in names), ()] if topics != right[:1]]
        return others[random.integers(len(others))]
