"""The cases of DATA/suite.json, and what the benchmarks share."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from seedtopic.core.files.documents import Documents, read_documents
from seedtopic.core.files.seed_files import read_seeds


@dataclass(frozen=True)
class Case:
    name: str
    train: Documents
    test: Documents
    seeds: dict[str, list[str]]
    language: str
    partial: bool

    @classmethod
    def load(cls, data: Path, entry: dict[str, Any]) -> "Case":
        corpus = read_documents(
            data / f"{entry['corpus']}.jsonl.gz", label_column="label", split_column="split"
        )
        splits, seeds = corpus.by_split(), read_seeds(data / "seeds" / f"{entry['seeds']}.json")
        seeds = {topic: seeds[topic] for topic in entry.get("topics", seeds)}
        return cls(
            entry["name"],
            splits["train"],
            splits["test"],
            seeds,
            entry.get("language", "en"),
            "topics" in entry,
        )

    def sampled(self, documents: int, tested: int | None = None) -> "Case":
        """With at most this many training and test documents, the same on every call."""

        def some(split: Documents, count: int | None) -> Documents:
            return split.take(np.sort(np.random.default_rng(0).permutation(len(split.ids))[:count]).tolist())

        return replace(self, train=some(self.train, documents), test=some(self.test, tested))

    def f1(self, predicted: Sequence[str]) -> float:
        return f1_score(self.train.labels, list(predicted), labels=list(self.seeds), average="macro")


def load_cases(data: Path, names: Sequence[str] | None = None) -> list[Case]:
    entries = json.loads((data / "suite.json").read_bytes())
    return [Case.load(data, entry) for entry in entries if entry["name"] in (names or [entry["name"]])]


def print_header(*titles: str) -> None:
    print()
    print_row(titles)
    print("|---" * len(titles) + "|")


def print_row(cells: Iterable[object]) -> None:
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
        flush=True,
    )
