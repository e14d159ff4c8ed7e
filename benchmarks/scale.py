"""Whole commands in processes of their own, on a synthetic corpus of any size. It needs Linux."""

import csv
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.csv
from cases import load_cases, print_header, print_row
from sklearn.metrics import f1_score

LARGE = 560_000
COUNT_ONLY = """
import csv, sys
from sklearn.feature_extraction.text import CountVectorizer
CountVectorizer().fit_transform(row["text"] for row in csv.DictReader(open(sys.argv[1], encoding="utf-8")))
"""
# A child's peak memory starts at its parent's, so a small process stands between it and this large one.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def write_synthetic(data: Path, folder: Path, documents: int) -> list[str]:
    """Halves of DBpedia abstracts, recombined within a class, and a growing tail of rare words."""
    [case], generator = load_cases(data, ["dbpedia"]), random.Random(0)
    halves: dict[str, list[tuple[str, str]]] = {}
    for text, label in zip(case.train.texts, case.train.labels, strict=True):
        words = text.split()
        halves.setdefault(label, []).append(
            (" ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :]))
        )
    labels = generator.choices(list(halves), k=documents)
    with (folder / f"{documents}.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label"])
        for number, label in enumerate(labels):
            (first, _), (_, second) = generator.choices(halves[label], k=2)
            writer.writerow([number, f"{first} {second} zq{generator.randrange(number + 1):x}", label])
    (folder / "seeds.json").write_text(json.dumps(case.seeds))
    return labels


def run(folder: Path, *arguments: object) -> tuple[float, float]:
    """Seconds, and peak memory in GiB."""
    start = time.perf_counter()
    result = subprocess.run(
        [sys.executable, "-c", MEASURE, sys.executable, *map(str, arguments)],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    if result.returncode:
        sys.exit(result.stderr)
    return time.perf_counter() - start, int(result.stdout) / 2**20


def large_fits(data: Path) -> None:
    print_header("work", "documents", "seconds", "GiB", "ratio", "macro F1")
    with tempfile.TemporaryDirectory() as scratch:
        folder, before = Path(scratch), None
        for documents in (LARGE, 10 * LARGE):
            labels = write_synthetic(data, folder, documents)
            if before is None:
                before, memory = run(folder, "-c", COUNT_ONLY, f"{documents}.csv")
                print_row(["CountVectorizer", f"{documents:,}", before, memory, "", ""])
            seconds, memory = run(
                folder,
                "-m",
                "seedtopic",
                "fit",
                f"{documents}.csv",
                "--seeds",
                "seeds.json",
                "--out",
                documents,
            )
            only_topics = pyarrow.csv.ConvertOptions(include_columns=["topic"])
            topics = pyarrow.csv.read_csv(folder / f"{documents}/documents.csv", convert_options=only_topics)[
                "topic"
            ]
            f1 = f1_score(labels, topics.to_pylist(), labels=sorted(set(labels)), average="macro")
            print_row(
                [
                    "seedtopic fit",
                    f"{documents:,}",
                    seconds,
                    memory,
                    f"{seconds / before:.2f}x the row above",
                    f1,
                ]
            )
            before = seconds
        seconds, memory = run(
            folder, "-m", "seedtopic", "predict", LARGE, f"{documents}.csv", "--out", "new.csv"
        )
        print_row(["seedtopic predict", f"{documents:,}", seconds, memory, "", ""])


COMMANDS = (
    "--help",
    "check DOCS --seeds seeds.json",
    "fit DOCS --seeds seeds.json --out DIR --overwrite --threads 1",
    "fit DOCS --seeds seeds.json --out DIR --overwrite",
    "predict DIR DOCS --out new.csv --overwrite",
    "evaluate DIR DOCS --label-column label",
    "suggest DOCS --seeds seeds.json",
    "suggest DOCS --label-column label",
    "explore DOCS band",
    "fit DOCS --seeds seeds.json --out other --overwrite --stem",
    "fit DOCS --seeds seeds.json --out other --overwrite --unseeded 186",
    "fit DOCS --seeds seeds.json --out other --overwrite --set NeuralModel.regularizers=[@Neighbours()]",
)


def commands(data: Path) -> None:
    sizes = 2000, LARGE
    print_header("command", *(f"{size:,} documents" for size in sizes))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for size in sizes:
            write_synthetic(data, folder, size)
        for command in COMMANDS:
            runs = (
                run(
                    folder,
                    "-m",
                    "seedtopic",
                    *command.replace("DOCS", f"{n}.csv").replace("DIR", f"out{n}").split(),
                )
                for n in sizes
            )
            print_row([f"`{command}`", *(f"{seconds:.1f} s, {memory:.1f} GiB" for seconds, memory in runs)])

        (folder / "grid.toml").write_text(
            'documents = "2000.csv"\nseeds = "seeds.json"\nconfig = "seed-match"'
        )
        one, many = (
            run(
                folder,
                "-m",
                "seedtopic",
                "grid",
                "grid.toml",
                "--out",
                f"grid{n}",
                "--repeats",
                n,
                "--workers",
                1,
            )[0]
            for n in (1, 21)
        )
        print_row(
            [
                "`grid` of `seed-match`: its first cell, then each further one",
                f"{one:.1f} s, then {(many - one) / 20:.2f} s",
                "",
            ]
        )
