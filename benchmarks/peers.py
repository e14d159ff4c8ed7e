"""Fits and sweeps beside topica, corextopic and tomotopy, on one thread and from the same counts."""

import argparse
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import tomotopy
import topica
from cases import Case, load_cases, print_header, print_row
from corextopic import corextopic
from scipy import sparse
from threadpoolctl import threadpool_limits

from seedtopic import Dataset, SeededTopicModel, SeedTopicWarning, read_documents
from seedtopic.core.seed_counts import count_for_seeds
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.inputs import Input
from seedtopic.core.text.vocabulary import Preprocessing

SWEEPS = 200
ROUNDS = 5
FEWEST_DOCUMENTS = 10
"""For a word to be in the counts of a race."""


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


class Counted:
    """A case in the form that each library takes, so that none is timed on preparing it."""

    def __init__(self, case: Case, min_documents: int | None = None) -> None:
        seeds = Seeds.parse(case.seeds)
        counts = count_for_seeds(Dataset(case.train), seeds, Preprocessing(), case.language)
        vocabulary = Preprocessing(min_documents).choose_vocabulary(counts, seeds.terms)
        self.case, self.words, self.matrix = case, vocabulary.words, vocabulary.align(counts)
        self.filled = np.flatnonzero(np.diff(self.matrix.indptr))
        source = Input(self.matrix, True, self.words)
        self.tokens = [source.text(row).split() for row in self.filled]
        self.keywords = {
            name: [self.words[w] for w in seeds.located(name, vocabulary)] for name in seeds.topics
        }

    def ours(self, **parameters: Any) -> SeededTopicModel:
        return SeededTopicModel(
            **{"seeds": self.case.seeds, "unseeded": 0, "device": "cpu", "threads": 1} | parameters
        )

    def f1(self, scores: Any) -> float:
        """From the scores of all documents, or of those that are not empty."""
        scores = scores[self.filled] if len(scores) > len(self.filled) else scores
        predicted = np.full(self.matrix.shape[0], "", dtype=object)
        names = np.array([*self.keywords, ""], dtype=object)  # a free topic counts as a miss
        predicted[self.filled] = names.take(np.asarray(scores).argmax(axis=1), mode="clip")
        return self.case.f1(predicted)


def fits(data: Path) -> None:
    print_header("case", "work", "peer", "our seconds", "peer's", "ratio", "our F1", "peer's")
    for case in load_cases(data, ("20ng-body", "dbpedia")):
        with threadpool_limits(1):
            counted = Counted(case, FEWEST_DOCUMENTS)
            _race(counted)
            _one_text(counted)


def _race(counted: Counted) -> None:
    """Times are medians of alternating rounds. Our F1 is the median, and a peer's is its best."""
    presence = sparse.csr_matrix(counted.matrix[counted.filled] > 0, dtype=int)
    # keyATM does better with each word counted once. With repeats, some topics end up nearly empty.
    corpus = topica.Corpus.from_documents([list(dict.fromkeys(tokens)) for tokens in counted.tokens])
    runs: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def run(name: str, work: Callable[..., Any], *arguments: Any, **options: Any) -> None:
        seconds, scores = timed(lambda: work(*arguments, **options))
        runs[name].append((seconds, counted.f1(scores)))

    def fit_keyatm(model: topica.KeyATM, iterations: int) -> Any:
        model.fit(corpus, iters=iterations, progress=False)
        return model.doc_topic

    for state in range(ROUNDS):
        ours = counted.ours(random_state=state)
        brief, keyatm = (topica.KeyATM(counted.keywords, sampler="cvb0", seed=state) for _ in range(2))
        run("fit", ours.fit_transform, counted.matrix, vocabulary=counted.words)
        run("topica", fit_keyatm, keyatm, 50)
        run("transform", ours.transform, counted.matrix)
        run("topica's transform", keyatm.transform, corpus)
        run(
            "fit, default options",
            ours.set_params(unseeded=None).fit_transform,
            counted.matrix,
            vocabulary=counted.words,
        )
        run("topica, 20 iterations", fit_keyatm, brief, 20)
    run("corextopic", _corex_log_odds, counted, presence)

    for own, peer in (
        ("fit", "topica"),
        ("fit, default options", "topica"),
        ("fit", "topica, 20 iterations"),
        ("fit", "corextopic"),
        ("transform", "topica's transform"),
    ):
        (own_times, own_f1), (times, f1) = (zip(*runs[name], strict=True) for name in (own, peer))
        ratio = f"{median(times) / median(own_times):.1f}x"
        print_row(
            [counted.case.name, own, peer, median(own_times), median(times), ratio, median(own_f1), max(f1)]
        )


def _corex_log_odds(counted: Counted, presence: sparse.csr_matrix) -> Any:
    """Its probabilities tie at their upper bound, and their odds do not."""
    with np.errstate():  # its constructor changes NumPy's settings
        model = corextopic.Corex(n_hidden=len(counted.keywords), seed=0)
        model.fit(presence, words=counted.words, anchors=list(counted.keywords.values()), anchor_strength=3)
    absent_off, absent_on, present_off, present_on = model.theta * model.alpha.T
    by_absence = absent_on - absent_off
    prior = model.log_p_y - np.log1p(-np.exp(model.log_p_y))
    return prior + by_absence.sum(axis=0) + presence @ (present_on - present_off - by_absence)


def _one_text(counted: Counted) -> None:
    model = counted.ours(threads=None).fit(counted.case.train)
    times = [timed(partial(model.predict, [text[:200]]))[0] for text in counted.case.test.texts[:1000]]
    print_row(
        [counted.case.name, "predict one text of up to 200 characters", "", f"{median(times):.5f}", *[""] * 4]
    )


def sweeps(data: Path) -> None:
    print_header("work", "peer", "our seconds", "peer's", "ratio", "our F1", "peer's")
    counted = Counted(*load_cases(data, ["20ng-paper"]))
    topics = len(counted.keywords)

    def ours(config: str, sweeps: str, **parameters: Any) -> tuple[float, Any]:
        model = counted.ours(config=config, bindings=[f"{sweeps} = 1"], **parameters)
        model.fit(counted.matrix, vocabulary=counted.words)  # compiles the sweep, once for each installation
        return timed(
            lambda: model.set_params(bindings=[f"{sweeps} = {SWEEPS}"]).fit(
                counted.matrix, vocabulary=counted.words
            )
        )

    with threadpool_limits(1):
        lda = tomotopy.LDAModel(k=topics, alpha=0.1, eta=0.01, seed=0)
        lda.optim_interval = 0
        for tokens in counted.tokens:
            lda.add_doc(tokens)
        own, theirs = (
            ours("lda", "Lda.sweeps", seeds=None, unseeded=topics)[0],
            timed(lambda: lda.train(SWEEPS, workers=1))[0],
        )
        print_row([f"{SWEEPS} sweeps of LDA", "tomotopy", own, theirs, f"{theirs / own:.1f}x", "", ""])

        keyatm = topica.KeyATM(counted.keywords, num_threads=1)
        corpus = topica.Corpus.from_documents(counted.tokens)
        (own, model), theirs = (
            ours("keyatm", "KeyAtm.sweeps"),
            timed(lambda: keyatm.fit(corpus, iters=SWEEPS, progress=False))[0],
        )
        scores = counted.f1(model.transform(counted.matrix)), counted.f1(keyatm.doc_topic)
        print_row([f"{SWEEPS} sweeps of keyATM", "topica", own, theirs, f"{theirs / own:.1f}x", *scores])
        _entity_models(data)


def _entity_models(data: Path) -> None:
    cora = read_documents(data / "cora.entities.jsonl.gz")
    inputs = {
        "ids": cora.ids,
        "links": data / "cora.links.csv",
        "must_links": data / "cora.mustlink.entity_word.csv",
    }

    def seconds(topics: int, *bindings: str) -> float:
        model = SeededTopicModel(
            config="ec-rtm", unseeded=topics, bindings=["MustLinks.threshold = 0.7", *bindings], threads=1
        )
        return timed(lambda: model.fit(cora.texts, **inputs))[0]

    seconds(10, "ConstrainedLda.sweeps = 1")
    for topics in (10, 30):
        both, plain = (
            seconds(topics),
            seconds(topics, "ConstrainedLda.links = False", "ConstrainedLda.must_links = False"),
        )
        print_row(
            [
                f"1,500 sweeps of EC-RTM on Cora, {topics} topics",
                "our LDA",
                both,
                plain,
                f"{both / plain:.1f}x the time",
                "",
                "",
            ]
        )


def main() -> None:
    parts = {"fit": fits, "samplers": sweeps}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with suite.json, the corpora and seeds/")
    parser.add_argument("--only", nargs="+", choices=parts, default=["fit"], help="(default: fit)")
    options = parser.parse_args()
    warnings.simplefilter("ignore", SeedTopicWarning)
    for part in options.only:
        parts[part](options.data)


if __name__ == "__main__":
    main()
