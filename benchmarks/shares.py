"""Measure shares on spliced documents, several topics a document, the peaks in speeches, and intervals."""

import argparse
import json
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cases import print_header, print_row
from sklearn.feature_extraction.text import CountVectorizer

from seedtopic import Dataset, SeededTopicModel, SeedTopicWarning, read_documents

SPLICED = {
    "dbpedia": "dbpedia.xclass",
    "20ng.body": "20ng.stm-description",
    "agnews": "agnews.westclass",
    "r8": "r8.model-written",
    "gnad": "gnad.model-written",
    "congress": "congress.model-written",
}
SET_ASIDE = ("gnad", "congress")
"""No setting was chosen on their shares."""
LONGEST_PIECE = 120


class Mixed(NamedTuple):
    texts: list[str]
    shares: list[dict[str, float]]


def seeds_file(data: Path, name: str) -> Path:
    return data / "seeds" / f"{name}.json"


def model_for(data: Path, seeds: str, **options: Any) -> SeededTopicModel:
    return SeededTopicModel(seeds_file(data, seeds), threads=1, **options)


def pieces_of(data: Path, corpus: str) -> dict[str, list[list[str]]]:
    """The opening words of each training text, by label."""
    read = read_documents(data / f"{corpus}.jsonl.gz", label_column="label", split_column="split")
    training, pieces = read.by_split()["train"], {}
    for text, label in zip(training.texts, training.labels, strict=True):
        if label != "other" and text.strip():
            pieces.setdefault(label, []).append(text.split()[:LONGEST_PIECE])
    return pieces


def mixed(pieces: dict[str, list[list[str]]], counts: np.ndarray, scatter: bool) -> Mixed:
    """From documents x labels: how many pieces of each label a document gets."""
    random, names, result = np.random.default_rng(0), list(pieces), Mixed([], [])
    for row in counts:
        order = random.permutation(len(names))
        labels = [names[at] for at in order.repeat(row[order])]
        words, sizes = [], Counter()
        for label in random.permutation(labels).tolist() if scatter else labels:
            piece = pieces[label][random.integers(len(pieces[label]))]
            words += piece
            sizes[label] += len(piece)
        result.texts.append(" ".join(words))
        result.shares.append({label: size / len(words) for label, size in sizes.items()})
    return result


def spliced(pieces: dict[str, list[list[str]]], scatter: bool, documents: int = 600, size: Any = 12) -> Mixed:
    """A document draws its labels' weights from a Dirichlet distribution with a total of 2."""
    random = np.random.default_rng(1)
    weights = random.dirichlet(np.full(len(pieces), 2 / len(pieces)), documents)
    return mixed(pieces, random.multinomial(size, weights), scatter)


def short_mixtures(pieces: dict[str, list[list[str]]]) -> Mixed:
    """Half have one piece, and the others two or three."""
    return spliced(pieces, True, 4000, np.resize([1, 1, 2, 3], 4000))


def measure(model: SeededTopicModel, dataset: Dataset, labels: Any, metric: str, score: str) -> float:
    return model.evaluate(model.fit_assign(dataset), labels, metrics=[metric])[score]


def distance(data: Path, corpus: str, dataset: Dataset, shares: Any, **options: Any) -> float:
    model = model_for(data, SPLICED[corpus], unseeded=0, **options)
    return measure(model, dataset, shares, "ShareDistance", "share_distance")


def title(corpus: str) -> str:
    return corpus + " *" * (corpus in SET_ASIDE)


def long(data: Path) -> Iterator[list[Any]]:
    yield ["corpus", "pieces", "default", "no network", "--passages off", "no context", "seed-match"]
    plain = ["InContext.strength = 0.0", "ContextRollUp.rounds = 0"]
    variants = {}, {"config": "seed-em"}, {"passages": "off"}, {"bindings": plain}, {"config": "seed-match"}
    for corpus in SPLICED:
        pieces = pieces_of(data, corpus)
        for scatter in (False, True):
            texts, shares = spliced(pieces, scatter)
            dataset = Dataset(texts)
            distances = [distance(data, corpus, dataset, shares, **options) for options in variants]
            yield [title(corpus), "scattered" if scatter else "together", *distances]


def words(data: Path) -> Iterator[list[Any]]:
    yield ["corpus", "documents", "default", "no network", "no word shares"]
    variants = {}, {"config": "seed-em"}, {"bindings": ["Sharing.mixture = None"]}
    for corpus in SPLICED:
        pieces = pieces_of(data, corpus)
        single, short, bags = spliced(pieces, False, 4000, 1), short_mixtures(pieces), spliced(pieces, False)
        vectorizer = CountVectorizer()
        matrix = Dataset(vectorizer.fit_transform(bags.texts), vocabulary=vectorizer.vocabulary_)
        options = {"passages": "off", "language": "de" if corpus == "gnad" else "en"}
        for name, dataset, shares in (
            ("one topic", Dataset(single.texts), single.shares),
            ("short", Dataset(short.texts), short.shares),
            ("matrix", matrix, bags.shares),
        ):
            distances = [distance(data, corpus, dataset, shares, **options, **own) for own in variants]
            yield [title(corpus), name, *distances]


def several(data: Path) -> Iterator[list[Any]]:
    yield ["corpus", "default", "main topic alone", "seed-match"]
    alone = ["ShareTagger.large = 1.0", "ShareTagger.least = 1.0", "ShareTagger.strong = 1e9"]
    every_seed = ["ShareTagger.large = 0.0", "ShareTagger.least = 0.0"]
    variants = {}, {"bindings": alone}, {"config": "seed-match", "bindings": every_seed}
    for case in json.loads((data / "field.json").read_bytes()):
        if case.get("multi_label"):
            read = read_documents(data / f"{case['corpus']}.jsonl.gz", label_column="labels")
            models = (model_for(data, case["seeds"], **options) for options in variants)
            yield [case["name"], *(measure(m, Dataset(read), read.labels, "F1", "f1_macro") for m in models)]


def speeches(data: Path) -> Iterator[list[Any]]:
    yield ["topic", "peak", "share in that year"]
    model = model_for(data, "sotu.model-written")
    answers = model.fit_assign(read_documents(data / "sotu.jsonl.gz", keep=["year"]))
    table = model.shares(answers, "year").table().to_pandas()
    for peak in table.loc[table.groupby("topic", sort=False)["share"].idxmax()].itertuples():
        yield [peak.topic, peak.group, peak.share]


def intervals(data: Path) -> Iterator[list[Any]]:
    """Groups are drawn from a pool of documents, whose own mean shares are the truth."""
    yield ["corpus", "documents a group", "holds the model's mean", "holds the true share", "mean width"]
    for corpus in ("agnews", "dbpedia"):
        texts, shares = spliced(pieces_of(data, corpus), False, 3000)
        model = model_for(data, SPLICED[corpus], unseeded=0)
        pool = model.fit_assign(texts)
        true = [np.mean([own.get(topic, 0) for own in shares]) for topic in model.topic_names_]
        for size in (5, 30, 200):
            rows = np.random.default_rng(0).integers(len(texts), size=200 * size)
            _, low, high = (
                e[:, :-1] for e in model.shares(pool.take(rows), np.arange(200).repeat(size)).estimates
            )
            held = [((low <= mean) & (mean <= high)).mean() for mean in (pool.proportions.mean(axis=0), true)]
            yield [corpus, size, *held, (high - low).mean()]


def main() -> None:
    tables = {table.__name__: table for table in (long, words, several, speeches, intervals)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with field.json, the corpora and seeds/")
    parser.add_argument("--tables", nargs="+", choices=list(tables), help="(default: all)")
    options = parser.parse_args()
    warnings.simplefilter("ignore", SeedTopicWarning)
    for name in options.tables or tables:
        rows = tables[name](options.data)
        print_header(*next(rows))
        for row in rows:
            print_row(row)


if __name__ == "__main__":
    main()
