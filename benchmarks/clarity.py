"""How well the label-free score ranks fits: a grid for each corpus, then Spearman's correlation with F1."""

import argparse
import json
import tempfile
import warnings
from pathlib import Path

from cases import load_cases, print_header, print_row
from scipy.stats import spearmanr

from seedtopic import SeedTopicWarning, run_grid

DOCUMENTS = 3000
GRID = """
documents = "documents.jsonl"
label_column = "label"

[axes]
seeds = ["all.json", "first.json", "last-two.json"]

[variants]
default = { unseeded = 0 }
free = { unseeded = 8 }
noisy = { unseeded = 0, wrong_seeds = 2 }
one-round = { config = "seed-em", unseeded = 0, RefinedTargets.rounds = 1 }
corex = { config = "corex" }
z-label-lda = { config = "z-label-lda", ZLabelLda.sweeps = 50 }
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    warnings.simplefilter("ignore", SeedTopicWarning)
    print_header("case", "fits", "correlation")
    with tempfile.TemporaryDirectory() as scratch:
        folder, correlations = Path(scratch), []
        (folder / "grid.toml").write_text(GRID)
        for case in load_cases(parser.parse_args().data):
            train = case.sampled(DOCUMENTS).train
            rows = (
                json.dumps({"text": t, "label": label})
                for t, label in zip(train.texts, train.labels, strict=True)
            )
            (folder / "documents.jsonl").write_text("\n".join(rows))
            for name, part in (("all", slice(None)), ("first", slice(1)), ("last-two", slice(-2, None))):
                (folder / f"{name}.json").write_text(
                    json.dumps({t: words[part] for t, words in case.seeds.items()})
                )
            results = run_grid(
                folder / "grid.toml", folder / "out", workers=1, language=case.language
            ).results
            # Where a topic has one seed, the three lists are the same, and so are their cells.
            cells = {row["cell"]: row for row in results.to_pylist()}.values()
            fits = [(row["clarity"], row["f1_macro"]) for row in cells if row["status"] == "ok"]
            correlations.append(float(spearmanr(fits).statistic))
            print_row([case.name, len(fits), correlations[-1]])
        print_row(["mean", "", sum(correlations) / len(correlations)])


if __name__ == "__main__":
    main()
