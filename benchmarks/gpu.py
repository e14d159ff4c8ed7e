"""Run the CUDA tests, and time four configs on a GPU beside the CPU. It needs no network and no data."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from string import ascii_lowercase
from timeit import timeit

import numpy as np
import pyarrow as pa
import torch
from cases import print_header, print_row
from scale import macro_f1, run

from seedtopic import Dataset, SeededTopicModel, write_table
from seedtopic.components.sentence_cache import CACHE_VARIABLE
from seedtopic.core.runtime import device_for
from seedtopic.experiments.recipes import load_config

SIZES = 1000, 12_000
WORDS, TOPICS, LENGTH, TOPICAL_SHARE = 3000, 20, 30, 0.2
TESTS = Path(__file__).parents[1] / "tests/test_devices.py"


class Generated:
    """Words by Zipf's law. A share of each document's come from its topic's own words."""

    def __init__(self) -> None:
        random = np.random.default_rng(0)
        self.words = np.array(["".join(word) for word in random.choice(list(ascii_lowercase), (WORDS, 8))])
        own = WORDS // 2 // TOPICS
        common, topical = (
            random.choice(count, (max(SIZES), LENGTH), p=(odds := 1 / np.arange(1, count + 1)) / odds.sum())
            for count in (WORDS // 2, own)
        )
        topics, firsts = random.integers(TOPICS, size=max(SIZES)), WORDS // 2 + own * np.arange(TOPICS)
        tokens = np.where(random.random(common.shape) < TOPICAL_SHARE, firsts[topics, None] + topical, common)
        self.texts = [" ".join(row) for row in self.words[tokens]]
        self.labels = [f"topic{topic}" for topic in topics]
        self.seeds = {
            f"topic{topic}": self.words[at + 2 : at + 5].tolist() for topic, at in enumerate(firsts)
        }


def save_encoder(words: list[str], folder: Path) -> None:
    """Random weights in the shape of all-MiniLM-L6-v2, which cost the same to run."""
    from transformers import BertConfig, BertModel, BertTokenizer

    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *ascii_lowercase]
    words += [f"##{letter}" for letter in ascii_lowercase]
    shape = {"hidden_size": 384, "num_hidden_layers": 6, "num_attention_heads": 12, "intermediate_size": 1536}
    bert = BertModel(BertConfig(vocab_size=len(words), **shape))
    torch.nn.init.normal_(bert.embeddings.word_embeddings.weight)
    bert.save_pretrained(folder)
    BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(folder)


def whole_fits(corpus: Generated, device: str, folder: Path) -> None:
    """Each in a process of its own, so that starting the device counts."""
    (folder / "seeds.json").write_text(json.dumps(corpus.seeds))
    seeded = ["--seeds", "seeds.json", "--unseeded", 0]
    configs = {"default": seeded, "paper": seeded, "prodlda": ["--unseeded", TOPICS]}
    if find_spec("sentence_transformers"):
        save_encoder(corpus.words.tolist(), folder / "encoder")
        configs["pretrained"] = [*seeded, "--set", "sentence_model = 'encoder'"]
    else:
        print("\n`pretrained` is left out: it needs the extra of that name.")
    print_header("config", "documents", "CPU seconds", device, "ratio", "CPU's F1", device, "default device")
    for size in SIZES:
        write_table(pa.table({"text": corpus.texts[:size]}), folder / f"{size}.csv")
        for config, options in configs.items():
            seconds, scores = [], []
            for name in ("cpu", device):
                os.environ[CACHE_VARIABLE] = tempfile.mkdtemp(dir=folder)
                command = ["fit", f"{size}.csv", "--config", config, "--device", name, "--language", "en"]
                seconds.append(
                    run(folder, "-m", "seedtopic", *command, *options, "--out", "out", "--overwrite")[0]
                )
                scores.append(
                    macro_f1(corpus.labels[:size], folder / "out/documents.csv")
                    if "--seeds" in options
                    else ""
                )
            chosen = device_for(load_config(config).build()[0].model, size)
            print_row(
                [f"`{config}`", f"{size:,}", *seconds, f"{seconds[0] / seconds[1]:.1f}x", *scores, chosen]
            )


def paper_epoch(corpus: Generated, device: str) -> None:
    """What further epochs add to a fit, once the device has started."""
    dataset = Dataset(corpus.texts)

    def fit_seconds(name: str, epochs: int) -> float:
        options = {"bindings": [f"Trainer.epochs = {epochs}"], "device": name, "threads": 1, "language": "en"}
        return timeit(
            lambda: SeededTopicModel(corpus.seeds, config="paper", **options).fit(dataset), number=1
        )

    seconds = []
    for name in ("cpu", device):
        _, short, long = (fit_seconds(name, epochs) for epochs in (1, 1, 11))
        seconds.append((long - short) / 10)
    print_header("work", "documents", "seconds on one core", device, "ratio")
    print_row(["an epoch of `paper`", f"{len(dataset):,}", *seconds, f"{seconds[0] / seconds[1]:.1f}x"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--device",
        default="cuda",
        choices=["cuda", "cpu"],
        help="cpu tries the benchmark itself (default: cuda)",
    )
    device, start = parser.parse_args().device, time.perf_counter()
    if (is_gpu := device == "cuda") and not torch.cuda.is_available():
        parser.error("torch finds no CUDA device. --device cpu tries the benchmark itself.")
    title = torch.cuda.get_device_name(device) if is_gpu else "No GPU: the CPU stands in"
    print(f"{title}. torch {torch.__version__}, with {torch.get_num_threads()} CPU threads.", flush=True)
    tests = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=short", "-k", "test_cuda", TESTS], check=False
    )
    corpus = Generated()
    paper_epoch(corpus, device)
    with tempfile.TemporaryDirectory() as folder:
        whole_fits(corpus, device, Path(folder))
    verdict = "FAILED" if tests.returncode else "passed" if is_gpu else "were skipped"
    print(f"\nThe tests {verdict}. All took {time.perf_counter() - start:.0f} s.")
    return tests.returncode


if __name__ == "__main__":
    sys.exit(main())
