"""Measure accuracy and steadiness with default options, on the one-label cases of DATA/field.json."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from cases import Case, load_cases, parser_for, print_header, print_row

from seedtopic import Dataset, SeededTopicModel, SeedTopicWarning

COPIED_SHARE = 0.05
ACCIDENT = "zzaccident"
ACCIDENTS = (4, 15, 30, 200)
LEAST_LETTERS = 6


def model_for(case: Case, config: str, **options: Any) -> SeededTopicModel:
    return SeededTopicModel(
        **{"seeds": case.seeds} | options, config=config, language=case.language, threads=1
    )


def seeded(case: Case, topics: Sequence[str]) -> np.ndarray:
    return np.where(np.isin(topics, list(case.seeds)), topics, "other")


def accuracy(case: Case, config: str, states: int) -> list[float]:
    dataset, scores = Dataset(case.train), []
    for state in range(states):
        model = model_for(case, config, random_state=state)
        answers = model.fit_assign(dataset)
        error = model.evaluate(answers, case.train.labels, metrics=["calibration"])["calibration_error"]
        scores.append((case.f1(answers.topics()), error))
    f1, errors = np.array(scores).T
    return [
        f1.mean(),
        f1.min(),
        f1.max(),
        case.f1(model_for(case, "seed-match").fit_predict(dataset)),
        errors.mean(),
    ]


def steadiness(case: Case, config: str, states: int) -> list[float]:
    texts, random = np.array(case.train.texts, object), np.random.default_rng(0)
    usual, order = model_for(case, config).fit_predict(texts), random.permutation(len(texts))
    shuffled = model_for(case, config).fit_predict(texts[order])
    fewer = [
        model_for(case, config).fit(texts[random.random(len(texts)) < 0.99]).predict(texts)
        for _ in range(states)
    ]
    moved = np.mean([seeded(case, topics) != seeded(case, usual) for topics in fewer])
    return [np.mean(shuffled != usual[order]), moved, case.f1(usual) - min(map(case.f1, fewer))]


def intruders(case: Case, config: str, states: int) -> list[float]:
    """The worst over the topics' messages, and over the accidents."""
    texts, random = case.train.texts, np.random.default_rng(0)
    usual, costs = case.f1(model_for(case, config).fit_predict(texts)), []
    for topic in random.permutation(list(case.seeds))[:states]:
        seed = case.seeds[topic][0].strip("*")
        message = f"Automatic reply: we received your {seed} message and will answer soon"
        # Every other copy names somebody, with a word of the corpus.
        names = random.choice(" ".join(texts[:200]).split(), round(COPIED_SHARE * len(texts)))
        copies = [f"{message} {name * (row % 2)}" for row, name in enumerate(names.tolist())]
        costs.append(usual - case.f1(model_for(case, config).fit_predict([*texts, *copies])[: len(texts)]))
    growths = []
    for holders in ACCIDENTS:
        rows = set(random.choice(len(texts), holders, replace=False))
        changed = [f"{text} {ACCIDENT}" if row in rows else text for row, text in enumerate(texts)]
        topics = model_for(case, config, seeds=case.seeds | {ACCIDENT: [ACCIDENT]}).fit_predict(changed)
        growths.append(np.sum(topics == ACCIDENT) / holders)
    return [max(costs), max(growths)]


def advice(case: Case, config: str, states: int) -> list[float]:
    """With the seeds as they are, and with two letters swapped in each topic's first plain word."""
    gains = []
    for seeds in case.seeds, {topic: misspelt(words) for topic, words in case.seeds.items()}:
        model = model_for(case, config, seeds=seeds)
        answers = model.fit_assign(case.train)
        advised = model_for(case, config, seeds=model.suggest(answers)).fit_predict(answers)
        gains.append(case.f1(advised) - case.f1(answers.topics()))
    return gains


def misspelt(words: list[str]) -> list[str]:
    word = next((word for word in words if word.isalpha() and len(word) >= LEAST_LETTERS), "")
    return [
        own[:-3] + own[-2] + own[-3] + own[-1] if own == word and len(words) > 1 else own for own in words
    ]


TABLES = {
    accuracy: ("macro F1", "worst state", "best state", "counting seeds", "calibration error"),
    steadiness: ("moved by a shuffle", "moved by dropping 1%", "F1 lost by that, at worst"),
    intruders: ("F1 lost to copies", "an accidental topic's size over its holders"),
    advice: ("gain from suggest", "with a misspelt seed in each topic"),
}


def main() -> None:
    parser = parser_for(__doc__, random_states=5)
    parser.add_argument("--suite", action="store_true", help="take the cases from suite.json")
    parser.add_argument(
        "--tables", nargs="+", choices=[table.__name__ for table in TABLES], help="(default: all)"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore", SeedTopicWarning)
    cases = load_cases(options.data, options.cases, "suite.json" if options.suite else "field.json")
    for table, columns in TABLES.items():
        if table.__name__ in (options.tables or [table.__name__]):
            print_header("case", *columns)
            rows = []
            for case in cases:
                rows.append(table(case, options.config, options.random_states))
                print_row([case.title, *rows[-1]])
            print_row(["mean", *np.mean(rows, axis=0)])


if __name__ == "__main__":
    main()
