"""What becomes of a batch once there is a model."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from seedtopic.core.assignments import assign, passage_table
from seedtopic.core.files.tables import with_one_header
from seedtopic.core.fitted import Fit
from seedtopic.core.kept import Keep
from seedtopic.evaluation.evidence import Evidence
from seedtopic.evaluation.results import Part
from seedtopic.streaming.batches import Batch


def part_of_results(keep: Keep, fit: Fit, batch: Batch) -> Part:
    tables, figures = Part.of(Evidence(assign(fit, batch.dataset)), keep)
    return Part(list(tables), figures)


@dataclass
class Summary:
    """Of some predictions."""

    sizes: Counter[str] = field(default_factory=Counter)
    is_unlike: bool = False
    """Whether any batch was unlike the documents of the fit."""

    def add(self, other: "Summary") -> None:
        self.sizes.update(other.sizes)
        self.is_unlike |= other.is_unlike

    def tables(self, predictions: Iterable[tuple[list[pa.Table], "Summary"]]) -> Iterator[pa.Table]:
        """Their rows, which it adds up as they pass."""

        def passing() -> Iterator[pa.Table]:
            for tables, summary in predictions:
                self.add(summary)
                yield from tables

        return with_one_header(passing())


@dataclass(frozen=True)
class Predictor:
    keep: Keep
    per_passage: bool

    def __call__(self, fit: Fit, batch: Batch) -> tuple[list[pa.Table], Summary]:
        answers = assign(fit, batch.dataset)
        tables = (
            [passage_table(fit, batch.dataset, self.keep)]
            if self.per_passage
            else answers.tables(keep=self.keep)
        )
        return list(tables), Summary(answers.sizes(), fit.is_unlike(batch.dataset))
