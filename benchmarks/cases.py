"""The cases of DATA/suite.json and DATA/field.json, and what the benchmarks share."""

import argparse
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from seedtopic.core.files.documents import Documents, read_documents
from seedtopic.core.files.seed_files import read_seeds

SET_ASIDE = ("clinc", "20ng-raw-names", "cora", "searchsnippets", "gnad", "dbpedia-partial")
"""No setting was chosen on these cases."""


@dataclass(frozen=True)
class Case:
    name: str
    train: Documents
    test: Documents | None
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
            splits.get("test"),
            seeds,
            entry.get("language", "en"),
            "topics" in entry,
        )

    def sampled(self, documents: int, tested: int | None = None) -> "Case":
        """With at most this many training and test documents, the same on every call."""

        def some(split: Documents, count: int | None) -> Documents:
            return split.take(np.sort(np.random.default_rng(0).permutation(len(split.ids))[:count]).tolist())

        return replace(self, train=some(self.train, documents), test=some(self.test, tested))

    @property
    def title(self) -> str:
        return self.name + " *" * (self.name in SET_ASIDE)

    def f1(self, predicted: Sequence[str]) -> float:
        return f1_score(self.train.labels, list(predicted), labels=list(self.seeds), average="macro")


def load_cases(data: Path, names: Sequence[str] | None = None, file: str = "suite.json") -> list[Case]:
    """Those with one label a document."""
    entries = [entry for entry in json.loads((data / file).read_bytes()) if not entry.get("multi_label")]
    return [Case.load(data, entry) for entry in entries if entry["name"] in (names or [entry["name"]])]


def parser_for(description: str | None, random_states: int) -> argparse.ArgumentParser:
    """With the arguments that the benchmarks of accuracy share."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with the lists of cases, the corpora and seeds/")
    parser.add_argument("--config", default="default")
    parser.add_argument("--random-states", type=int, default=random_states, metavar="N")
    parser.add_argument("--cases", nargs="+", metavar="NAME", help="(default: all)")
    return parser


def print_header(*titles: str) -> None:
    print()
    print_row(titles)
    print("|---" * len(titles) + "|")


def print_row(cells: Iterable[object]) -> None:
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
        flush=True,
    )
