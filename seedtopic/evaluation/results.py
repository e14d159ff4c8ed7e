"""The folder that a fit writes."""

import logging
from pathlib import Path

import pyarrow as pa

from seedtopic.core.files.publishing import publishing
from seedtopic.core.files.tables import write_csv
from seedtopic.core.fitted import Fit
from seedtopic.core.kept import Keep
from seedtopic.core.storage import MODEL_FILES, MODEL_FOLDER, write_model
from seedtopic.evaluation.drift import diagnose
from seedtopic.evaluation.evidence import Evidence
from seedtopic.evaluation.report.confusion import REPORT
from seedtopic.evaluation.report.content import fit_report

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


def write_results(evidence: Evidence, folder: Path, *, overwrite: bool, keep: Keep = ()) -> None:
    outcomes = diagnose(evidence.as_learned)
    for outcome in outcomes:
        if outcome.advice:
            logger.warning("Topic %r %s", outcome.topic, outcome.advice)
    with publishing(folder, RESULT_FILES, overwrite=overwrite) as staging:
        write_csv(evidence.assignments.tables(keep=keep), staging / "documents.csv")
        write_csv([topic_table(evidence.fitted)], staging / "topics.csv")
        (staging / REPORT).write_text(fit_report(evidence, outcomes), encoding="utf-8")
        write_model(evidence.fitted, staging / MODEL_FOLDER)
