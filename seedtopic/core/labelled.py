"""The documents that the user has labelled: as a fit gets them, and as a fitted model remembers them."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seedtopic.core.dataset import Dataset
from seedtopic.core.files.label_files import label_rows
from seedtopic.core.label_matching import OTHER, Topics, documents_named, id_texts, topics_named
from seedtopic.errors import SeedTopicError


@dataclass(frozen=True, eq=False)
class Labelled:
    rows: NDArray[np.intp]
    """In rising order."""
    topics: list[Topics]
    new_topics: list[str]
    """Those that have no seeds."""

    @classmethod
    def of(cls, labels: Any, dataset: Dataset, seeded: Collection[str]) -> "Labelled":
        """From anything that `label_rows` takes. An empty cell is not labelled yet."""
        filled = [row for row in label_rows(labels) if row.topic]
        read, new_topics = topics_named((row.topic for row in filled), seeded)
        topics: dict[int, Topics] = {}
        conflicts = []
        for row, document in zip(filled, documents_named(filled, dataset), strict=True):
            earlier = topics.setdefault(document, read[row.topic])
            if set(earlier) != set(read[row.topic]):
                conflicts.append(f"{str(row.id)!r} is {'; '.join(earlier) or OTHER!r} and {row.topic!r}")
        if conflicts:
            raise SeedTopicError(
                f"{len(conflicts):,} labels conflict: the id {', '.join(conflicts[:12])}. "
                "Keep one, or join several topics in one cell by ';'."
            )
        rows = sorted(topics)
        return cls(np.array(rows, np.intp), [topics[row] for row in rows], new_topics)

    def __len__(self) -> int:
        return len(self.rows)


def topic_flags(topics: Sequence[Topics], names: Sequence[str]) -> NDArray[np.bool_]:
    """Documents x (`names` + 1). The last is for a document that has none of them."""
    flags = np.zeros((len(topics), len(names) + 1), bool)
    places = {name: place for place, name in enumerate(names)}
    for row, own in enumerate(topics):
        flags[row, [places[name] for name in own if name in places] or -1] = True
    return flags


def text_digest(text: str) -> str:
    """Spacing does not count, since it can change with the format of a file."""
    return hashlib.blake2b(" ".join(text.split()).encode(errors="replace"), digest_size=8).hexdigest()


class Recognised(NamedTuple):
    """The documents of a dataset that have a text which the fit had a label for."""

    rows: NDArray[np.intp]
    topics: list[Topics]
    is_copy: NDArray[np.bool_]
    """Whether the label was given to another of these documents."""


class KnownLabels:
    """A fit's labels by a digest of each text, so that they hold in any file and order. It keeps no text."""

    def __init__(self, saved: Iterable[Sequence[Any]]) -> None:
        self._by_digest: dict[str, dict[str, Topics]] = {}
        for digest, id, topics in saved:
            self._by_digest.setdefault(digest, {})[id] = tuple(topics)

    @staticmethod
    def to_save(labelled: Labelled, dataset: Dataset) -> list[list[Any]]:
        ids = id_texts(dataset)
        return [
            [text_digest(dataset.source.text(row)), ids[row], list(topics)]
            for row, topics in zip(labelled.rows.tolist(), labelled.topics, strict=True)
        ]

    def among(self, dataset: Dataset) -> Recognised:
        """Where copies have different labels, the id decides. Only its id marks an empty document."""
        digests = map(text_digest, dataset.source.texts() if self._by_digest else ())
        found = {row: digest for row, digest in enumerate(digests) if digest in self._by_digest}
        ids = id_texts(dataset) if found else []
        with_original = {digest for row, digest in found.items() if ids[row] in self._by_digest[digest]}
        rows, topics, is_copy = [], [], []
        for row, digest in found.items():
            by_id = self._by_digest[digest]
            if ids[row] in by_id or digest != text_digest(""):
                rows.append(row)
                topics.append(by_id.get(ids[row], next(iter(by_id.values()))))
                is_copy.append(ids[row] not in by_id and digest in with_original)
        return Recognised(np.array(rows, np.intp), topics, np.array(is_copy, bool))
