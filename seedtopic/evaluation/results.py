"""The folder that a fit writes."""

import logging
import operator
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from seedtopic.core.files.publishing import publishing
from seedtopic.core.files.tables import with_one_header, write_csv
from seedtopic.core.fitted import Fit
from seedtopic.core.kept import Keep
from seedtopic.core.storage import MODEL_FILES, MODEL_FOLDER, write_model
from seedtopic.evaluation.drift import SeedCounts, diagnose
from seedtopic.evaluation.evidence import Evidence
from seedtopic.evaluation.report.confusion import REPORT
from seedtopic.evaluation.report.content import fit_report
from seedtopic.evaluation.report.sizes import Sizes

logger = logging.getLogger(__name__)
RESULT_FILES = ("documents.csv", "topics.csv", REPORT, *(f"{MODEL_FOLDER}/{name}" for name in MODEL_FILES))
_OTHER_WORDS = 20


def topic_table(fitted: Fit) -> pa.Table:
    """The rows of topics.csv: each topic's seeds and its best other words."""
    rows = []
    for topic, name in enumerate(fitted.names):
        words, seeds = fitted.describe(topic, _OTHER_WORDS), fitted.typed_seeds(topic)
        for rank, (word, spelling) in enumerate(zip(words, fitted.spell(topic, words), strict=True), start=1):
            score = float(f"{fitted.word_scores[word, topic]:.6g}")
            rows.append(
                {"topic": name, "rank": rank, "word": spelling, "is_seed": word in seeds, "score": score}
            )
    return pa.Table.from_pylist(rows)


class Figures(NamedTuple):
    """All that the report counts."""

    sizes: Sizes
    seeds: SeedCounts

    def plus(self, other: "Figures") -> "Figures":
        sizes, seeds = map(operator.add, self.sizes, other.sizes), map(operator.add, self.seeds, other.seeds)
        return Figures(Sizes(*sizes), SeedCounts(*seeds))


class Part(NamedTuple):
    """Some rows of documents.csv, and their figures."""

    tables: Iterable[pa.Table]
    figures: Figures

    @classmethod
    def of(cls, evidence: Evidence, keep: Keep) -> "Part":
        figures = Figures(Sizes.of(evidence), SeedCounts.of(evidence.as_learned))
        return cls(evidence.assignments.tables(keep=keep), figures)


def write_results(
    evidence: Evidence, parts: Iterable[Part], folder: Path, *, overwrite: bool
) -> Counter[str]:
    """The `parts` make up the corpus, and the report quotes from `evidence`. Returns the topics' sizes."""
    total: Figures | None = None

    def tables() -> Iterator[pa.Table]:
        nonlocal total
        for part in parts:
            total = part.figures if total is None else total.plus(part.figures)
            yield from part.tables

    with publishing(folder, RESULT_FILES, overwrite=overwrite) as staging:
        write_csv(with_one_header(tables()), staging / "documents.csv")
        assert total is not None
        outcomes = diagnose(evidence.as_learned, total.seeds)
        for outcome in outcomes:
            if outcome.advice:
                logger.warning("Topic %r %s", outcome.topic, outcome.advice)
        write_csv([topic_table(evidence.fitted)], staging / "topics.csv")
        (staging / REPORT).write_text(fit_report(evidence, outcomes, total.sizes), encoding="utf-8")
        write_model(evidence.fitted, staging / MODEL_FOLDER)
    return total.sizes.documents
