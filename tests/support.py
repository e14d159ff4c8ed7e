"""A generated corpus with planted topics, and small builders that many tests share."""

import csv
import inspect

import numpy as np
import torch
from scipy import sparse

from seedtopic.core.corpus import Corpus
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix
from seedtopic.core.trainer import Trainer
from seedtopic.registry import entries

THEMES = {
    "billing": "invoice refund charge payment receipt card price fee tax account balance overdue",
    "delivery": "parcel courier late tracking address depot van doorstep shipment warehouse damaged lost",
    "login": "password reset locked username token browser session captcha email verify expired cookie",
    "garden": "tulip compost seedling hedge lawn shovel mulch weeds rose soil prune blossom",
}
COMMON = "customer today week thanks help problem asked told waiting message team service"
SEEDS = {"billing": ["invoice", "refund"], "delivery": ["parcel", "courier"], "login": ["password", "reset"]}
QUICK = {"paper": ["Trainer.steps = 80", "NeuralModel.embedding_size = 16", "Trainer.learning_rate = 0.01"]}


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


def as_dense(matrix):
    cells = (matrix.pattern.rows.long(), matrix.pattern.columns.long())
    return matrix.values.new_zeros(matrix.shape).index_put(cells, matrix.values, accumulate=True)


def make_problem(counts, seeds):
    corpus = Corpus(as_sparse(counts))
    return Problem.of(corpus, torch.tensor(seeds, dtype=torch.float32), torch.zeros(len(corpus), 0))


def each(kind):
    """For parametrizing a test over every registered component of a kind."""
    found = entries(kind)
    return {"argnames": "entry", "argvalues": found, "ids": [entry.name for entry in found]}


def instantiate(entry):
    """A component with its defaults, and the first registered component wherever one is required."""
    required = [p for p in entry.parameters if p.default is inspect.Parameter.empty]
    first = {p.name: next(e for e in entries() if issubclass(e.cls, p.annotation)) for p in required}
    arguments = {name: instantiate(part) for name, part in first.items()}
    if any(parameter.name == "trainer" for parameter in entry.parameters):
        arguments["trainer"] = Trainer(steps=10)
    return entry.cls(**arguments)


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
