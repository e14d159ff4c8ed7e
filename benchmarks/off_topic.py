"""Measure `--unseeded auto` on corpora with some of their classes seeded, and a known share of the others."""

import warnings
from dataclasses import replace

import numpy as np
from cases import Case, load_cases, parser_for, print_header, print_row

from seedtopic import Dataset, SeededTopicModel, SeedTopicWarning

CASES = ("20ng-body", "dbpedia", "r8", "searchsnippets", "cora", "banking", "congress", "clinc")
SHARES = (0.0, 0.15, 0.3, 0.5, 0.7)
DOCUMENTS = 2000
UNSEEDED = ("auto", 0, 5)


def partly_seeded(case: Case, share: float, random: np.random.Generator) -> Case:
    """From two to half of the classes keep their seeds."""
    topics = random.permutation(list(case.seeds))[: random.integers(2, len(case.seeds) // 2 + 1)].tolist()
    is_inside = np.isin(case.train.labels, topics)
    inside, outside = (random.permutation(np.flatnonzero(rows)) for rows in (is_inside, ~is_inside))
    size = min(DOCUMENTS, len(inside) / (1 - share), len(outside) / max(share, 1e-9))
    rows = np.r_[inside[: round(size * (1 - share))], outside[: round(size * share)]]
    return replace(
        case, train=case.train.take(rows.tolist()), seeds={name: case.seeds[name] for name in topics}
    )


def scores(case: Case, config: str) -> list[float]:
    dataset = Dataset(case.train.texts)
    models = (
        SeededTopicModel(case.seeds, config=config, unseeded=n, language="en", threads=1) for n in UNSEEDED
    )
    return [case.f1(model.fit_predict(dataset)) for model in models]


def main() -> None:
    options = parser_for(__doc__, random_states=3).parse_args()
    warnings.simplefilter("ignore", SeedTopicWarning)
    files, random = ("suite.json", "field.json"), np.random.default_rng(0)
    cases = [case for file in files for case in load_cases(options.data, options.cases or CASES, file)]
    print_header("off-topic", *(f"--unseeded {unseeded}" for unseeded in UNSEEDED))
    rows = []
    for share in SHARES:
        drawn = [partly_seeded(case, share, random) for case in cases for _ in range(options.random_states)]
        rows.append(np.mean([scores(case, options.config) for case in drawn], axis=0))
        print_row([f"{share:.0%}", *rows[-1]])
    print_row(["mean", *np.mean(rows, axis=0)])


if __name__ == "__main__":
    main()
