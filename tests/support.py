"""A generated corpus with planted topics, and small builders that many tests share."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from seedtopic import SeededTopicModel
from seedtopic.core.corpus import Corpus
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix
from seedtopic.experiments.recipes import shipped_configs

THEMES = {
    "billing": "invoice refund charge payment receipt card price fee tax account balance overdue",
    "delivery": "parcel courier late tracking address depot van doorstep shipment warehouse damaged lost",
    "login": "password reset locked username token browser session captcha email verify expired cookie",
    "garden": "tulip compost seedling hedge lawn shovel mulch weeds rose soil prune blossom",
}
COMMON = "customer today week thanks help problem asked told waiting message team service"
SEEDS = {"billing": ["invoice", "refund"], "delivery": ["parcel", "courier"], "login": ["password", "reset"]}
SMALL_PAPER = ["Trainer.steps = 60", "NeuralModel.embedding_size = 16", "Trainer.learning_rate = 0.01"]
QUICK = {
    **{name: SMALL_PAPER for name in shipped_configs() if name.startswith("paper")},
    **dict.fromkeys(
        ["ec-lda", "rtm", "ec-rtm"], ("ConstrainedLda.sweeps = 60", "ConstrainedLda.alpha = 0.1")
    ),
    "lda": ["Lda.sweeps = 100"],
    "z-label-lda": ["ZLabelLda.sweeps = 100"],
    "seeded-lda": ["SeededLda.sweeps = 100"],
    "keyatm": ["KeyAtm.sweeps = 100"],
    "stm": ["Stm.sweeps = 10"],
    "cate": ["Cate.size = 16", "Cate.epochs = 3"],
    "keyetm": [
        "EmbeddedDecoder.size = 16",
        "DeepCounts.hidden_size = 32",
        "DeepCounts.dropout = 0.0",
        "Trainer.fewest_steps = 1",
    ],
    **dict.fromkeys(
        ["pretrained", "word-vectors", "linked"], ("Trainer.steps = 40", "Trainer.batch_size = 64")
    ),
}
SEEDLESS = ("clusters", "lda", "prodlda", "ec-lda", "rtm", "ec-rtm")
LINKS = [(row, row + 3) for row in range(200)]
VECTORS = {word: np.eye(4)[k] for k, words in enumerate(THEMES.values()) for word in words.split()}
MUST_LINKS = [("tax", "fee"), ("van", "depot")]
GRID = """
documents = "docs.jsonl"
seeds = "seeds.json"
label_column = "label"
split_column = "split"
unseeded = 0
Trainer.steps = 3

[axes]
random_state = [0, 1]

[variants]
base = {}
match = { config = "seed-match" }
"""


def blocks(page, language):
    """The code blocks of a page of the manual."""
    text = (Path(__file__).parents[1] / page).read_text(encoding="utf-8")
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)


class HashedWords:
    """Stands in for the default sentence encoder, which would need a download."""

    def state_dict(self):
        return {}

    def encode(self, texts, **options):
        return HashingVectorizer(n_features=256).transform(texts).toarray()


def planted(documents=240, themes=tuple(SEEDS), seed=0):
    """Texts and their labels. Each text has five words of its theme and four common ones."""
    random = np.random.default_rng(seed)
    labels = [themes[row % len(themes)] for row in range(documents)]
    texts = [
        " ".join([*random.choice(THEMES[label].split(), 5), *random.choice(COMMON.split(), 4)])
        for label in labels
    ]
    return texts, labels


def as_sparse(rows, dtype=np.float32):
    return SparseMatrix.from_scipy(sparse.csr_array(np.array(rows, dtype=dtype)))


def make_problem(counts, seeds, **others):
    corpus = Corpus(as_sparse(counts))
    return Problem.of(corpus, torch.tensor(seeds, dtype=torch.float32), **others)


def estimator_for(config, **parameters):
    """A quick model with three topics, and the further inputs that its config is made for."""
    topics = {"unseeded": 3} if config in SEEDLESS else {"seeds": SEEDS}
    if config == "prodlda":
        topics["random_state"] = 2  # without seeds, one start in five or so mixes two themes
    inputs = {
        **({"word_vectors": VECTORS} if config == "word-vectors" else {}),
        **({"links": LINKS} if config in ("rtm", "ec-rtm", "linked") else {}),
        **({"must_links": MUST_LINKS} if config in ("ec-lda", "ec-rtm", "linked") else {}),
    }
    parameters = {"config": config, "bindings": QUICK.get(config, ()), "device": "cpu"} | topics | parameters
    return SeededTopicModel(**parameters), inputs


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def snapshot(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
