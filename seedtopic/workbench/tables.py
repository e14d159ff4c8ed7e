"""The user's labels as the tables that the library reads, and back."""

from pathlib import Path

import pyarrow as pa

from seedtopic.core.dataset import Dataset
from seedtopic.core.files.label_files import label_rows, to_fill_in
from seedtopic.core.label_matching import documents_named, topics_named
from seedtopic.core.labelled import Labelled
from seedtopic.workbench.work import Drawn, Work


def labels_table(work: Work, dataset: Dataset) -> pa.Table:
    rows = sorted(work.labels)
    return _table(dataset, rows, topic=[work.label_text(work.labels[row]) for row in rows])


def sample_table(work: Work, dataset: Dataset) -> pa.Table:
    answers = [work.label_text(drawn.answer) for drawn in work.sample.values()]
    return _table(dataset, list(work.sample), topic=answers, draw=[d.draw for d in work.sample.values()])


def rows_of(table: pa.Table, dataset: Dataset) -> list[int]:
    """The documents of a review or a sample. It refuses those that a labels file cannot tell apart."""
    return documents_named(label_rows(table), dataset)


def read_work(seeds: dict[str, list[str]], labels: Path, sample: Path, dataset: Dataset) -> Work:
    labelled = Labelled.of(labels if labels.exists() else {}, dataset, seeds)
    drawn = label_rows(sample) if sample.exists() else []
    answers, _ = topics_named((row.topic for row in drawn if row.topic), [*seeds, *labelled.new_topics])
    return Work(
        seeds,
        dict(zip(labelled.rows.tolist(), labelled.topics, strict=True)),
        {
            document: Drawn(row.draw or "", answers.get(row.topic))
            for document, row in zip(documents_named(drawn, dataset), drawn, strict=True)
        },
    )


def _table(dataset: Dataset, rows: list[int], **columns: list[str]) -> pa.Table:
    assert dataset.ids is not None
    return to_fill_in(
        [str(dataset.ids[row]) for row in rows], list(map(dataset.source.text, rows)), **columns
    )
