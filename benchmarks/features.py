"""Each feature through the command line, with its start-up, and through Python, without its imports."""

import json
import tempfile
import timeit
from collections.abc import Callable, Sequence
from contextlib import chdir
from pathlib import Path

import pyarrow as pa
from cases import load_cases, print_header, print_row
from scale import macro_f1, run_command, write_synthetic

from seedtopic import SeededTopicModel, read_documents, seeds_from_labels, write_labels, write_table

SIZES = 2000, 200_000
FIT = "fit docs.csv --seeds seeds.json --out"
Feature = tuple[str, Callable[[], object]]
"""A command, and the same in Python."""


def _fit(out: str, labels: str | None = None, **options: object) -> None:
    SeededTopicModel("seeds.json", **options).fit_files("docs.csv", out, labels=labels, overwrite=True)


def _model() -> SeededTopicModel:
    return SeededTopicModel.load("model")


def _predict(out: str, **options: object) -> None:
    _model().predict_files("docs.csv", out, overwrite=True, **options)


def _to_label(method: Callable[..., pa.Table], out: str) -> None:
    write_labels(method(read_documents("docs.csv"), 200), out, overwrite=True)


def _shares() -> None:
    _model().shares(read_documents("docs.csv", keep=["label"]), "label").save("shares.csv", overwrite=True)


def _fill_in(name: str, labels: Sequence[str]) -> None:
    """As a user who makes no mistake would."""
    rows = read_documents(name, keep="all").columns
    write_table(pa.table(rows | {"topic": [labels[int(id)] for id in rows["id"]]}), f"filled-{name}")


def _print_times(first: object, documents: int, feature: Feature, f1: Callable[[], object]) -> None:
    command, call = feature
    seconds, memory = run_command(Path(), command + " --overwrite" * ("--out" in command))
    # A first call on a small input also does the imports that a feature puts off.
    in_python = min(timeit.repeat(call, "gc.enable()", number=1, repeat=2 if documents <= SIZES[0] else 1))
    print_row([first, f"{documents:,}", f"{seconds:.1f}", f"{memory:.1f}", f"{in_python:.2f}", f1()])


def features(data: Path) -> None:
    """On the synthetic corpus. Where a feature sorts nothing itself, F1 is that of the model that it uses."""
    print_header("command", "documents", "seconds", "GiB", "seconds in Python", "macro F1")
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            _features_on(write_synthetic(data, Path(), size), size)


def _features_on(labels: list[str], size: int) -> None:
    Path(f"{size}.csv").rename("docs.csv")

    def time_of(command: str, call: Callable[[], object], results: str = "model/documents.csv") -> None:
        shown = command.replace("model docs.csv", "DIR DOCS").replace(FIT, "fit DOCS --seeds SEEDS --out")
        _print_times(f"`{shown}`", size, (command, call), lambda: macro_f1(pa.array(labels), Path(results)))

    time_of(f"{FIT} model", lambda: _fit("model"))
    time_of("predict model docs.csv --out new.csv", lambda: _predict("new.csv"), "new.csv")
    time_of("predict model docs.csv --out new.xlsx", lambda: _predict("new.xlsx"))
    time_of("shares model docs.csv --by label --out shares.csv", _shares)
    time_of(
        "review model docs.csv --count 200 --out review.csv", lambda: _to_label(_model().review, "review.csv")
    )
    time_of(
        "audit model docs.csv --count 200 --out audit.csv",
        lambda: _to_label(_model().audit_sample, "audit.csv"),
    )
    for name in ("review.csv", "audit.csv"):
        _fill_in(name, labels)
    time_of(
        "audit model docs.csv --sample filled-audit.csv",
        lambda: _model().audit(read_documents("docs.csv"), "filled-audit.csv"),
    )
    time_of(
        f"{FIT} taught --labels filled-review.csv",
        lambda: _fit("taught", "filled-review.csv"),
        "taught/documents.csv",
    )


def hard_cases(data: Path) -> None:
    """Long real texts, many seeds and a large vocabulary. A copy of a post differs by a number at its end."""
    print_header("work", "documents", "seconds", "GiB", "seconds in Python", "macro F1")
    [case] = load_cases(data, ["20ng-raw-names"])
    texts, labels = case.train.texts, case.train.labels
    many = seeds_from_labels(texts, labels, 100)
    many = {
        topic: [*words, *(f"{word}*" for word in words[:10] if len(word) > 3)]
        for topic, words in many.items()
    }
    wide = ["Preprocessing.min_documents=1", "Preprocessing.max_words=2000000"]
    fit: Feature = f"{FIT} model", lambda: _fit("model")
    listing: Feature = (
        "predict model docs.csv --per-passage --out passages.csv",
        lambda: _predict("passages.csv", per_passage=True),
    )
    whole: Feature = f"{FIT} model --passages off", lambda: _fit("model", passages="off")
    every_word: Feature = f"{FIT} model --set {' --set '.join(wide)}", lambda: _fit("model", bindings=wide)
    rows = [
        ("`fit`", slice(None, None, 20), 1, case.seeds, fit),
        ("`predict --per-passage`", slice(None, None, 20), 1, case.seeds, listing),
        ("`fit`", slice(None), 1, case.seeds, fit),
        ("`predict --per-passage`", slice(None), 1, case.seeds, listing),
        ("`fit --passages off`", slice(None), 1, case.seeds, whole),
        (f"`fit`, {sum(map(len, many.values())):,} seeds taken from the labels", slice(None), 1, many, fit),
        ("`fit`, with every word in the vocabulary", slice(None), 1, case.seeds, every_word),
        ("`fit`, five copies", slice(None), 5, case.seeds, fit),
    ]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, some, copies, seeds, feature in rows:
            table = pa.table({"text": [f"{text} {n}" for n in range(copies) for text in texts[some]]})
            write_table(table, "docs.csv", overwrite=True)
            Path("seeds.json").write_text(json.dumps(seeds))
            truth = pa.array(labels[some] * copies)
            _print_times(
                name, len(table), feature, lambda truth=truth: macro_f1(truth, Path("model/documents.csv"))
            )


COMMANDS = (
    "check DOCS --seeds seeds.json",
    "fit DOCS --seeds seeds.json --out DIR",
    "evaluate DIR DOCS --label-column label",
    "suggest DOCS --seeds seeds.json",
    "suggest DOCS --label-column label",
    "explore DOCS band",
    "fit DOCS --seeds seeds.json --out DIR --overwrite --stem",
    "fit DOCS --seeds seeds.json --out DIR --overwrite --unseeded 186",
    "fit DOCS --seeds seeds.json --out DIR --overwrite --set NeuralModel.regularizers=[@Neighbours()]",
)


def commands(data: Path) -> None:
    """The other commands, on the synthetic corpus."""
    sizes = 2000, 30_000
    print_header("command", *(f"{size:,} documents" for size in sizes))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        labels = {size: pa.array(write_synthetic(data, folder, size)) for size in sizes}

        def cell(command: str, size: int) -> str:
            seconds, memory = run_command(
                folder, command.replace("DOCS", f"{size}.csv").replace("DIR", f"out{size}")
            )
            f1 = (
                macro_f1(labels[size], folder / f"out{size}/documents.csv")
                if command.startswith("fit")
                else None
            )
            return f"{seconds:.1f} s, {memory:.1f} GiB" + ("" if f1 is None else f", F1 {f1:.3f}")

        for command in COMMANDS:
            print_row([f"`{command}`", *(cell(command, size) for size in sizes)])

        (folder / "grid.toml").write_text(
            'documents = "2000.csv"\nseeds = "seeds.json"\nconfig = "seed-match"'
        )
        one, many = (
            run_command(folder, f"grid grid.toml --out grid{n} --repeats {n} --workers 1")[0] for n in (1, 21)
        )
        name = "`grid` of `seed-match`: its first cell, then each further one"
        print_row([name, f"{one:.1f} s, then {(many - one) / 20:.2f} s", ""])
