"""Fits and sweeps beside topica, corextopic and tomotopy, on one thread and from the same counts."""

import time
from collections.abc import Callable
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

from seedtopic import Dataset, SeededTopicModel, read_documents
from seedtopic.core.seed_counts import count_for_seeds
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.inputs import Input
from seedtopic.core.text.vocabulary import Preprocessing

SWEEPS = 200


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


class Counted:
    """A case in the form that each library takes, so that none is timed on preparing it."""

    def __init__(self, case: Case) -> None:
        seeds = Seeds.parse(case.seeds)
        counts = count_for_seeds(Dataset(case.train), seeds, Preprocessing(), case.language)
        vocabulary = Preprocessing().choose_vocabulary(counts, seeds.terms)
        self.case, self.words, self.matrix = case, vocabulary.words, vocabulary.align(counts)
        self.filled = np.flatnonzero(np.diff(self.matrix.indptr))
        source = Input(self.matrix, True, self.words)
        self.tokens = [source.text(row).split() for row in self.filled]
        self.corpus = topica.Corpus.from_documents(self.tokens)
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
        predicted[self.filled] = np.array(list(self.keywords), dtype=object)[
            np.asarray(scores).argmax(axis=1)
        ]
        return self.case.f1(predicted)


def fits(data: Path) -> None:
    print_header("case", "work", "peer", "our seconds", "peer's", "ratio", "our F1", "peer's")
    for case in load_cases(data, ("20ng-body", "dbpedia")):
        with threadpool_limits(1):
            _race(Counted(case))


def _race(counted: Counted) -> None:
    ours, presence = counted.ours(), sparse.csr_matrix(counted.matrix[counted.filled] > 0, dtype=int)
    keyatm: list[Any] = []

    def fit_keyatm() -> Any:
        keyatm[:] = [topica.KeyATM(counted.keywords, sampler="cvb0", num_threads=1)]
        keyatm[0].fit(counted.corpus, iters=50, progress=False)
        return keyatm[0].doc_topic

    def fit_corex() -> Any:
        with np.errstate():  # its constructor changes NumPy's settings
            model = corextopic.Corex(n_hidden=len(counted.keywords), seed=0)
            model.fit(
                presence, words=counted.words, anchors=list(counted.keywords.values()), anchor_strength=3
            )
        return model.p_y_given_x

    work = {
        "fit": lambda: ours.fit_transform(counted.matrix, vocabulary=counted.words),
        "topica": fit_keyatm,
        "corextopic": fit_corex,
        "transform": lambda: ours.transform(counted.matrix),
        "topica's transform": lambda: keyatm[0].transform(counted.corpus),
    }
    rounds = [{name: timed(run) for name, run in work.items()} for _ in range(3)]
    seconds = {name: median(runs[name][0] for runs in rounds) for name in work}
    for own, peer in (("fit", "topica"), ("fit", "corextopic"), ("transform", "topica's transform")):
        scores = (counted.f1(rounds[0][name][1]) for name in (own, peer))
        print_row(
            [
                counted.case.name,
                own,
                peer,
                seconds[own],
                seconds[peer],
                f"{seconds[peer] / seconds[own]:.1f}x",
                *scores,
            ]
        )
    unthreaded = ours.set_params(threads=None)
    one_by_one = [
        timed(lambda t=text: unthreaded.predict([t[:200]]))[0] for text in counted.case.test.texts[:1000]
    ]
    print_row(
        [
            counted.case.name,
            "predict one text of up to 200 characters",
            "",
            f"{median(one_by_one):.5f}",
            *[""] * 4,
        ]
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
        (own, model), theirs = (
            ours("keyatm", "KeyAtm.sweeps"),
            timed(lambda: keyatm.fit(counted.corpus, iters=SWEEPS, progress=False))[0],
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
