"""The folder that a fit writes."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from seedtopic.core.files.publishing import publishing
from seedtopic.core.files.tables import write_csv
from seedtopic.core.fitted import FittedTopics
from seedtopic.core.storage import MODEL_FILES, MODEL_FOLDER, write_model

RESULT_FILES = ("documents.csv", "topics.csv", *(f"{MODEL_FOLDER}/{name}" for name in MODEL_FILES))
_OTHER_WORDS = 20


def topic_table(fitted: FittedTopics) -> pa.Table:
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


def write_results(
    fitted: FittedTopics, provenance: dict[str, Any], documents: pa.Table, folder: Path, *, overwrite: bool
) -> None:
    with publishing(folder, RESULT_FILES, overwrite=overwrite) as staging:
        write_csv(documents, staging / "documents.csv")
        write_csv(topic_table(fitted), staging / "topics.csv")
        write_model(fitted, provenance, staging / MODEL_FOLDER)
