"""Measure what labels bring and how audits hold, with a user simulated from the cases of DATA/field.json."""

import argparse
import functools
import warnings
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from cases import Case, load_cases, parser_for, print_header, print_row
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC

from seedtopic import Dataset, SeededTopicModel, SeedTopicWarning
from seedtopic.core.fitted import Fit
from seedtopic.core.labelled import Labelled
from seedtopic.evaluation.metrics.f1_intervals import f1_intervals
from seedtopic.experiments.simulated_review import SimulatedReview

COUNTS = (50, 100, 200)
CLASSIFIER_COUNTS = (*COUNTS, 300, 400, 600, 800, 1200, 1600, 2400, 3200)
AUDITS, AUDITED, EVALUATED = 500, 200, 50
REVIEWS = {
    "chosen": ([], 0.0),
    "random": (["Recipe.review = @RandomReview()"], 0.0),
    "careless": ([], 0.1),
}


def truth_of(case: Case) -> np.ndarray:
    return np.where(np.isin(case.train.labels, list(case.seeds)), case.train.labels, "other")


def f1_without(case: Case, topics: np.ndarray, labelled: np.ndarray) -> float:
    rest = np.setdiff1d(np.arange(len(topics)), labelled)
    return f1_score(truth_of(case)[rest], topics[rest].astype(str), labels=list(case.seeds), average="macro")


def model_for(case: Case, options: argparse.Namespace, bindings: Sequence[str] = (), state: int = 0):
    return SeededTopicModel(
        case.seeds,
        config=options.config,
        bindings=[*options.bindings, *bindings],
        language=case.language,
        random_state=state,
        threads=1,
    )


def curve(case: Case, options: argparse.Namespace, review: str, state: int) -> list[float]:
    """F1 without labels and at each count, then the least gain over no labels on the same documents."""
    bindings, wrong = REVIEWS[review]
    dataset, model, answers = Dataset(case.train.texts), model_for(case, options, bindings, state), {}

    def fit_with(labelled: Labelled | None) -> Fit:
        rows = np.array([], int) if labelled is None else labelled.rows
        labels = labelled and {row: own or "other" for row, own in zip(rows, labelled.topics, strict=True)}
        assignments = model.fit_assign(dataset, labels=labels)
        answers[len(rows)] = assignments.topics(), rows
        return assignments.fit

    *_, labelled = SimulatedReview(COUNTS[-1], 50, wrong, state).rounds(fit_with, dataset, truth_of(case))
    fit_with(labelled)
    scores = [f1_without(case, *answers[count]) for count in (0, *COUNTS)]
    without = [f1_without(case, answers[0][0], answers[count][1]) for count in COUNTS]
    return [*scores, min(np.subtract(scores[1:], without))]


def classifier(case: Case, options: argparse.Namespace) -> list[float]:
    """A linear SVM on the tf-idf of words and letters, from random labels and no seeds."""
    words, letters = ({"min_df": 2}, {"analyzer": "char_wb", "ngram_range": (3, 5), "min_df": 5})
    tfidf = make_union(*(TfidfVectorizer(sublinear_tf=True, **kind) for kind in (words, letters)))
    features, truth, scores = tfidf.fit_transform(case.train.texts), truth_of(case), []
    for state in range(options.random_states):
        order = np.random.default_rng(state).permutation(len(truth))
        for rows in (order[:count] for count in CLASSIFIER_COUNTS):
            svm = LinearSVC(class_weight="balanced", tol=1e-2, random_state=0).fit(
                features[rows], truth[rows]
            )
            scores.append(f1_without(case, svm.predict(features), rows))
    return list(np.reshape(scores, (options.random_states, -1)).mean(axis=0))


def audits(case: Case, options: argparse.Namespace) -> list[float]:
    model, truth = model_for(case, options), truth_of(case)
    answers = model.fit_assign(case.train.texts)
    given = np.where(np.isin(answers.topics(), list(case.seeds)), answers.topics(), "other")
    truths = [np.mean(given == truth)]
    for name in model.label_names_:
        hits = np.sum((given == name) & (truth == name))
        truths += [hits / max(np.sum(given == name), 1), hits / np.sum(truth == name), np.mean(truth == name)]
    ends = []
    for state in range(AUDITS):
        sample = model.audit_sample(answers, AUDITED, random_state=state)
        topics = pa.array(truth[np.array(sample["id"].to_pylist(), int) - 1])
        audit = model.audit(answers, sample.drop_columns("topic").append_column("topic", topics))
        ends.append([e[1:] for e in (audit.accuracy, *(e for topic in audit.topics.values() for e in topic))])
    low, high = np.moveaxis(ends, 2, 0)
    held = ((low <= truths) & (truths <= high)).mean(axis=0)
    shares = slice(3, None, 3)
    # The expected width of Wilson's interval for each share, from a plain random sample.
    counts = np.arange(AUDITED + 1)
    widths = [np.ptp(stats.binomtest(count, AUDITED).proportion_ci(method="wilson")) for count in counts]
    plain = np.mean([stats.binom.pmf(counts, AUDITED, share) @ widths for share in truths[shares]])
    of_shares = held[shares].mean(), held[shares].min(), (high - low)[:, shares].mean(), plain
    return [truths[0], held[0], held[1::3].mean(), held[2::3].mean(), *of_shares]


def f1_coverage(case: Case, options: argparse.Namespace) -> list[float]:
    topics, random = model_for(case, options).fit_predict(case.train.texts), np.random.default_rng(0)
    truth, given = (np.equal.outer(names.astype(str), list(case.seeds)) for names in (truth_of(case), topics))
    whole = [f1_score(truth, given, average=mean) for mean in ("macro", "micro")]
    samples = (random.choice(len(truth), EVALUATED, replace=False) for _ in range(AUDITS))
    low, high = np.moveaxis([list(f1_intervals(truth[rows], given[rows]).values()) for rows in samples], 2, 0)
    return [*((low <= whole) & (whole <= high)).mean(axis=0), *(high - low).mean(axis=0)]


def mean_curve(review: str, case: Case, options: argparse.Namespace) -> list[float]:
    return list(np.mean([curve(case, options, review, s) for s in range(options.random_states)], axis=0))


TABLES = {
    **{name: (functools.partial(mean_curve, name), (0, *COUNTS, "least gain")) for name in REVIEWS},
    "classifier": (classifier, CLASSIFIER_COUNTS),
    "audits": (
        audits,
        ("accuracy", "held", "precision", "recall", "shares", "worst share", "width", "plain width"),
    ),
    "f1": (f1_coverage, ("macro held", "micro held", "macro width", "micro width")),
}


def main() -> None:
    parser = parser_for(__doc__, random_states=2)
    parser.add_argument("--set", action="append", dest="bindings", default=[], metavar="BINDING")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES), help="(default: all)")
    options = parser.parse_args()
    warnings.simplefilter("ignore", SeedTopicWarning)
    cases = load_cases(options.data, options.cases, "field.json")
    for name in options.tables:
        measure, columns = TABLES[name]
        print_header(name, *map(str, columns))
        rows = []
        for case in cases:
            rows.append(measure(case, options))
            print_row([case.title, *rows[-1]])
        print_row(["mean", *np.mean(rows, axis=0)])


if __name__ == "__main__":
    main()
