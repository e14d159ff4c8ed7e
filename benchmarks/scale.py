"""Whole commands in processes of their own, on a synthetic corpus of any size. It needs Linux."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from cases import load_cases, print_header, print_row
from sklearn.metrics import f1_score

LARGE = 560_000
ROUNDS = 3
COUNT_ONLY = """
import csv, sys
from sklearn.feature_extraction.text import CountVectorizer
CountVectorizer().fit_transform(row["text"] for row in csv.DictReader(open(sys.argv[1], encoding="utf-8")))
"""
FROM_FILES = """
import sys, seedtopic
seedtopic.SeededTopicModel("seeds.json").fit_files(sys.argv[1], "out", overwrite=True)
"""
IN_MEMORY = """
import sys, seedtopic
model = seedtopic.SeededTopicModel("seeds.json")
model.save_results("out", model.fit_assign(seedtopic.read_documents(sys.argv[1])), overwrite=True)
"""
# A child's peak memory starts at its parent's, so a small process stands between it and this large one.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Synthetic:
    """Halves of DBpedia abstracts, recombined within a class, and a growing tail of rare words."""

    def __init__(self, data: Path, folder: Path) -> None:
        [case] = load_cases(data, ["dbpedia"])
        (folder / "seeds.json").write_text(json.dumps(case.seeds))
        self._classes, of_texts, self._sizes = np.unique(
            case.train.labels, return_inverse=True, return_counts=True
        )
        texts = [case.train.texts[row].split() for row in of_texts.argsort()]
        self._firsts = pa.array(" ".join(words[: len(words) // 2]) for words in texts)
        self._seconds = pa.array(" ".join(words[len(words) // 2 :]) for words in texts)

    def write(self, path: Path, documents: int, first: int = 0) -> pa.Array:
        """Documents with ids from `first` on. Returns their labels."""
        random, ids = np.random.default_rng(first), np.arange(first, first + documents)
        classes = random.integers(len(self._classes), size=documents)
        starts = (self._sizes.cumsum() - self._sizes)[classes]
        halves = (
            h.take(starts + random.integers(self._sizes[classes])) for h in (self._firsts, self._seconds)
        )
        rare = pc.utf8_replace_slice(pa.array(random.integers(ids + 1)).cast(pa.string()), 0, 0, "zq")
        texts, labels = pc.binary_join_element_wise(*halves, rare, " "), pa.array(self._classes).take(classes)
        path.parent.mkdir(parents=True, exist_ok=True)
        pyarrow.csv.write_csv(pa.table({"id": ids, "text": texts, "label": labels}), path)
        return labels


def write_synthetic(data: Path, folder: Path, documents: int) -> list[str]:
    return Synthetic(data, folder).write(folder / f"{documents}.csv", documents).to_pylist()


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


def run_command(folder: Path, command: str) -> tuple[float, float]:
    return run(folder, "-m", "seedtopic", *command.split())


def macro_f1(labels: Sequence[str] | pa.Array, results: Path) -> float:
    """Of a CSV file, or of a folder of Parquet files."""
    if results.is_dir():
        topics = pyarrow.parquet.read_table(results, columns=["topic"])["topic"]
    else:
        only_topics = pyarrow.csv.ConvertOptions(include_columns=["topic"])
        parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
        topics = pyarrow.csv.read_csv(results, parse_options=parsing, convert_options=only_topics)["topic"]
    names = pc.unique(labels)
    truth, found = (pc.index_in(cells, names).fill_null(-1).to_numpy() for cells in (labels, topics))
    return f1_score(truth, found, labels=range(len(names)), average="macro")


def large_fits(data: Path) -> None:
    """Times are medians of alternating rounds."""
    print_header("work", "documents", "seconds", "GiB", "time over CountVectorizer's", "macro F1")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        labels = Synthetic(data, folder).write(folder / "docs.csv", LARGE)
        fit = ["-m", "seedtopic", "fit", "docs.csv", "--seeds", "seeds.json", "--out", "out", "--overwrite"]
        predict = [
            "-m",
            "seedtopic",
            "predict",
            "out",
            "docs.csv",
            "--out",
            "out/documents.csv",
            "--overwrite",
        ]
        works = {
            "`CountVectorizer`, counting only": ["-c", COUNT_ONLY, "docs.csv"],
            "`seedtopic fit`": fit,
            "`seedtopic fit --threads 1`": [*fit, "--threads", 1],
            "Python: `fit_files`": ["-c", FROM_FILES, "docs.csv"],
            "Python: `read_documents`, `fit_assign`, `save_results`": ["-c", IN_MEMORY, "docs.csv"],
            "`seedtopic predict`": predict,
            "`seedtopic predict --threads 1`": [*predict, "--threads", 1],
        }
        runs: dict[str, list[tuple[float, float]]] = {name: [] for name in works}
        scores = {}
        for name, arguments in [*works.items()] * ROUNDS:
            runs[name].append(run(folder, *arguments))
            scores[name] = "" if COUNT_ONLY in arguments else macro_f1(labels, folder / "out/documents.csv")
        times = [median(seconds for seconds, _ in own) for own in runs.values()]
        for name, seconds in zip(works, times, strict=True):
            peak, ratio = max(memory for _, memory in runs[name]), f"{seconds / times[0]:.2f}x"
            print_row([name, f"{LARGE:,}", f"{seconds:.1f}", f"{peak:.2f}", ratio, scores[name]])
        gains = times[2] / times[1], times[6] / times[5]
        print("\nAll threads against one: `fit` {:.2f}x, `predict` {:.2f}x.".format(*gains))


def memory(data: Path) -> None:
    """It needs 15 GB of disk."""
    print_header("work", "documents", "seconds", "GiB", "macro F1")
    with tempfile.TemporaryDirectory() as scratch:
        folder, labels = Path(scratch), []
        corpus = Synthetic(data, folder)
        for shards in (10, 20):
            for shard in range(len(labels), shards):
                labels.append(corpus.write(folder / f"docs/{shard}.csv", LARGE, shard * LARGE))
            seconds, peak = run_command(folder, "fit docs --seeds seeds.json --out out --overwrite")
            f1 = macro_f1(pa.concat_arrays(labels), folder / "out/documents.csv")
            print_row(["`seedtopic fit`", f"{shards * LARGE:,}", f"{seconds:.0f}", f"{peak:.2f}", f1])


def cluster(data: Path) -> None:
    """Workers of one thread each, which have their imports behind them, as on a cluster that is in use."""
    import distributed

    shards, size = 16, LARGE // 8
    print_header("work", "workers", "documents", "seconds", "documents a second", "macro F1")
    options = {"n_workers": 0, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        tempfile.TemporaryDirectory() as scratch,
        distributed.LocalCluster(**options) as local,
        distributed.Client(local) as client,
    ):
        folder, address = Path(scratch), f"--cluster {local.scheduler_address}"
        corpus = Synthetic(data, folder)
        labels = pa.concat_arrays(
            [corpus.write(folder / f"docs/{n:02}.csv", size, n * size) for n in range(shards)]
        )
        run_command(folder, "fit docs/00.csv --seeds seeds.json --out model")
        for workers, command, results in (
            (1, "predict model docs --out one", "one"),
            (2, "predict model docs --out two", "two"),
            (2, "fit docs --seeds seeds.json --out fit", "fit/documents.csv"),
        ):
            # Starting a worker sets limits on threads and the allocator, which later commands would inherit.
            with mock.patch.dict(os.environ):
                local.scale(workers)
                client.wait_for_workers(workers)
            client.run(exec, "import seedtopic.streaming.parts", {})
            seconds, _ = run_command(folder, f"{command} {address}")
            speed, f1 = f"{len(labels) / seconds:,.0f}", macro_f1(labels, folder / results)
            print_row(
                [
                    f"`{command.split()[0]} --cluster`",
                    workers,
                    f"{len(labels):,}",
                    f"{seconds:.1f}",
                    speed,
                    f1,
                ]
            )
