"""Measure accuracy on every case of DATA/suite.json, then fit time beside topica.

python benchmarks/suite.py DATA [--config NAME] [--random-states N] [--only accuracy|speed]
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from seedtopic import SeededTopicModel, SeedTopicWarning
from seedtopic.core.files.documents import Documents, read_documents
from seedtopic.core.seeds import Seeds, read_seeds
from seedtopic.core.text.counting import count_words
from seedtopic.core.text.vocabulary import Preprocessing
from seedtopic.evaluation.classification import f1_scores

TIMED_CASES = ("20ng-paper", "20ng-body", "dbpedia")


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
            entry["name"], splits["train"], splits["test"], seeds, entry["language"], "topics" in entry
        )

    def f1(self, predicted: list[str]) -> float:
        return f1_scores(self.train.labels, predicted, list(self.seeds))["f1_macro"]


def accuracy(cases: list[Case], options: argparse.Namespace) -> None:
    print("| case | macro F1 | lowest | held-out F1 | NPMI | held-out perplexity | ECE | free topics |")
    print("|---" * 8 + "|")
    scores: dict[bool, list[float]] = {False: [], True: []}
    for case in cases:
        runs = [fit_and_measure(case, options, state) for state in range(options.random_states)]
        f1, held_out_f1, npmi, perplexity, ece, free = np.mean(runs, axis=0)
        lowest = min(run[0] for run in runs)
        print(
            f"| {case.name} | {f1:.3f} | {lowest:.3f} | {held_out_f1:.3f} | {npmi:.3f} | {perplexity:.0f} "
            f"| {ece:.3f} | {free:.0f} |",
            flush=True,
        )
        scores[case.partial].append(f1)
    print()
    for partial, title in ((False, "every class seeded"), (True, "some classes seeded")):
        if scores[partial]:
            print(f"Mean macro F1, {title} ({len(scores[partial])} cases): {mean(scores[partial]):.3f}")


def fit_and_measure(case: Case, options: argparse.Namespace, random_state: int) -> list[float]:
    model = SeededTopicModel(
        case.seeds,
        config=options.config,
        unseeded=None if case.partial or options.default_unseeded else 0,
        language=case.language,
        random_state=random_state,
    ).fit(case.train.texts)
    train, test = (model.evaluate(split.texts, split.labels) for split in (case.train, case.test))
    ece = calibration_error(model, case.train)
    free = len(model.topic_names_) - len(case.seeds)
    return [train["f1_macro"], test["f1_macro"], train["npmi"], test["perplexity"], ece, free]


def calibration_error(model: SeededTopicModel, documents: Documents) -> float:
    """The mean gap between confidence and accuracy in ten bins, over documents given a seeded topic."""
    assignments = model.assign(documents.texts)
    topics = assignments.topics()
    seeded = np.array([topic in model.seeds for topic in topics])
    confidence, right = assignments.proportions.max(axis=1)[seeded], (topics == documents.labels)[seeded]
    bins = np.minimum(10 * confidence, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(bins)


def speed(cases: list[Case], options: argparse.Namespace) -> None:
    print("\n| case | seedtopic | topica | ratio | seedtopic F1 | topica F1 |")
    print("|---" * 6 + "|")
    for case in cases:
        with threadpool_limits(1):
            (ours, our_f1), (theirs, their_f1) = race(case, options)
        print(
            f"| {case.name} | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f}x | {our_f1:.3f} "
            f"| {their_f1:.3f} |",
            flush=True,
        )


def race(case: Case, options: argparse.Namespace) -> list[tuple[float, float]]:
    """Seconds and F1 for us and for topica, from the same counts to each document's topic."""
    import topica

    counted = count_words(case.train.texts, {})
    vocabulary = Preprocessing().choose_vocabulary(counted, Seeds.parse(case.seeds).terms, case.language)
    counts = vocabulary.align(counted)
    filled = np.flatnonzero(np.diff(counts.indptr))
    tokens = np.array(vocabulary.words, dtype=object)[np.repeat(counts.indices, counts.data.astype(int))]
    token_lists = np.split(tokens, np.cumsum(counts.sum(axis=1).astype(int))[:-1])
    corpus = topica.Corpus.from_documents([token_lists[row].tolist() for row in filled])
    keywords = {topic: [w for w in words if w in vocabulary.positions] for topic, words in case.seeds.items()}

    def ours() -> np.ndarray:
        model = SeededTopicModel(
            case.seeds, config=options.config, unseeded=0, language=case.language, device="cpu", threads=1
        )
        return model.fit_predict(counts, vocabulary=vocabulary.words)

    def theirs() -> np.ndarray:
        model = topica.KeyATM(keywords, sampler="cvb0", num_threads=1)
        model.fit(corpus, iters=50, progress=False)
        predicted = np.full(counts.shape[0], "", dtype=object)
        predicted[filled] = np.array(list(keywords), dtype=object)[np.asarray(model.doc_topic).argmax(axis=1)]
        return predicted

    rounds = [[timed(fit) for fit in (ours, theirs)] for _ in range(3)]
    return [(median(s for s, _ in runs), case.f1(runs[0][1].tolist())) for runs in zip(*rounds, strict=True)]


def timed(fit: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    start = time.perf_counter()
    predicted = fit()
    return time.perf_counter() - start, predicted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the folder with suite.json, the corpora and seeds/")
    parser.add_argument("--config", default="default")
    parser.add_argument("--random-states", type=int, default=3, metavar="N")
    parser.add_argument("--cases", nargs="+", metavar="NAME", help="(default: all)")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    parser.add_argument(
        "--default-unseeded", action="store_true", help="do not set --unseeded 0 where every class is seeded"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore", SeedTopicWarning)
    entries = json.loads((options.data / "suite.json").read_bytes())
    cases = [Case.load(options.data, e) for e in entries if e["name"] in (options.cases or [e["name"]])]
    if options.only != "speed":
        accuracy(cases, options)
    if options.only != "accuracy":
        speed([case for case in cases if case.name in TIMED_CASES], options)


if __name__ == "__main__":
    main()
