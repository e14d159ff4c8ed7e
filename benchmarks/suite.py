"""Measure accuracy on every case of DATA/suite.json, or on harder forms of them."""

import argparse
import time
import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from cases import Case, load_cases, parser_for, print_header, print_row

from seedtopic import SeededTopicModel, SeedTopicWarning, seeds_from_labels
from seedtopic.core.seeds import Seeds
from seedtopic.experiments.seed_changes import with_wrong_seeds

COLUMNS = (
    "macro F1",
    "held-out F1",
    "NPMI",
    "held-out perplexity",
    "ECE",
    "held-out ECE",
    "free topics",
    "seconds",
)
# Seed lists and a corpus that the suite leaves out.
FURTHER = (
    ("20ng.paper", "20ng.ig3"),
    ("20ng.raw", "20ng.conwea"),
    ("20ng.body", "20ng.stm-label"),
    ("agnews", "agnews.westclass"),
    ("dbpedia", "dbpedia.model-written"),
    ("webkb", "webkb.model-written"),
)


def skewed(case: Case, random_state: int) -> Case:
    """The classes keep from all down to a twentieth of their documents."""
    random = np.random.default_rng(random_state)
    shares = dict(zip(case.seeds, random.permutation(np.geomspace(1, 0.05, len(case.seeds))), strict=True))
    kept = [row for row, label in enumerate(case.train.labels) if random.random() < shares.get(label, 1)]
    return replace(case, train=case.train.take(kept))


def with_borrowed_seeds(case: Case, random_state: int) -> Case:
    """Each list ends in one seed of another topic."""
    return replace(case, seeds=with_wrong_seeds(Seeds.parse(case.seeds), 1, random_state).as_typed())


def with_foreign_words(case: Case, random_state: int) -> Case:
    """Each list ends in one of another class's ten most telling words, which is nobody's seed."""
    random, used = (
        np.random.default_rng(random_state),
        {word for words in case.seeds.values() for word in words},
    )
    telling = seeds_from_labels(case.train.texts, case.train.labels, 10, language=case.language)

    def foreign(topic: str) -> str:
        return str(
            random.choice([w for label in telling if label != topic for w in telling[label] if w not in used])
        )

    return replace(case, seeds={topic: [*words, foreign(topic)] for topic, words in case.seeds.items()})


CHANGES: dict[str, Callable[[Case, int], Case]] = {
    "none": lambda case, _: case,
    "skewed": skewed,
    "borrowed-seeds": with_borrowed_seeds,
    "foreign-words": with_foreign_words,
}


def measure(case: Case, options: argparse.Namespace, random_state: int) -> list[float]:
    case = CHANGES[options.change](case, random_state)
    # A small sample can lack all the seeds of a topic, which then counts as missed.
    check = SeededTopicModel(case.seeds, language=case.language).check(case.train.texts)
    seeds = {topic.topic: case.seeds[topic.topic] for topic in check.topics if topic.documents}
    unseeded = None if case.partial or options.default_unseeded else 0
    model = SeededTopicModel(
        seeds,
        config=options.config,
        unseeded=unseeded,
        language=case.language,
        random_state=random_state,
        threads=1,
    )
    start = time.perf_counter()
    assignments = model.fit_assign(case.train.texts)
    seconds = time.perf_counter() - start
    train = model.evaluate(assignments, case.train.labels, metrics=["npmi", "calibration"])
    test = model.evaluate(case.test.texts, case.test.labels, metrics=["f1", "calibration", "perplexity"])
    scores = train["npmi"], test["perplexity"], train["calibration_error"], test["calibration_error"]
    return [
        case.f1(assignments.topics()),
        test["f1_macro"],
        *scores,
        len(model.topic_names_) - len(seeds),
        seconds,
    ]


def main() -> None:
    parser = parser_for(__doc__, random_states=5)
    parser.add_argument("--further", action="store_true", help="use the seed lists that the suite leaves out")
    parser.add_argument(
        "--change", choices=CHANGES, default="none", help="make the fully seeded cases harder"
    )
    parser.add_argument("--documents", type=int, metavar="N", help="sample the training documents")
    parser.add_argument("--test-documents", type=int, metavar="N", help="with --documents, sample these too")
    parser.add_argument("--default-unseeded", action="store_true", help="never set --unseeded 0")
    options = parser.parse_args()
    warnings.simplefilter("ignore", SeedTopicWarning)
    if options.further:
        cases = [Case.load(options.data, {"name": f"{c}, {s}", "corpus": c, "seeds": s}) for c, s in FURTHER]
    else:
        cases = [
            c for c in load_cases(options.data, options.cases) if options.change == "none" or not c.partial
        ]

    print_header("case", *COLUMNS, "lowest F1")
    means: dict[str, list[np.ndarray]] = {}
    for case in cases:
        case = case.sampled(options.documents, options.test_documents) if options.documents else case
        runs = np.array([measure(case, options, state) for state in range(options.random_states)], float)
        print_row([case.title, *runs.mean(axis=0), runs[:, 0].min()])
        means.setdefault("some seeded" if case.partial else "every class seeded", []).append(
            runs.mean(axis=0)
        )
    for title, rows in means.items():
        print_row([f"mean, {title}", *np.mean(rows, axis=0), ""])


if __name__ == "__main__":
    main()
