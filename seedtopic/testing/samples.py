"""The small generated problem that contracts run on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from seedtopic.core import kinds
from seedtopic.core.corpus import Corpus
from seedtopic.core.dataset import Dataset
from seedtopic.core.declared import Declared
from seedtopic.core.problem import Problem
from seedtopic.core.seeds import Seeds
from seedtopic.core.sparse import SparseMatrix
from seedtopic.core.text.counting import count_words
from seedtopic.core.text.inputs import Input
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.vocabulary import Vocabulary

EMBEDDING_SIZE = 8
ROWS = [5, 0, 17, 3]
SEEDS = {theme: [f"{theme}0", f"{theme}1"] for theme in ("red", "green", "blue")}


def sample_texts() -> list[str]:
    """Sixty generated documents. They take three themes in turn, and share some words."""
    random = np.random.default_rng(0)
    stems = ([theme] * 6 + ["any"] * 3 for theme in list(SEEDS) * 20)
    return [" ".join(f"{stem}{random.integers(10)}" for stem in document) for document in stems]


def sample_problem() -> Problem:
    """`sample_texts` with seeds, and with every input that a component can ask for."""
    texts = sample_texts()
    counts = count_words(Input.of(texts), TextRules())
    vocabulary = Vocabulary(counts.words)
    corpus = Corpus(SparseMatrix.from_scipy(counts.matrix), texts)
    return Problem.of(
        corpus,
        torch.from_numpy(Seeds.parse(SEEDS).weights(vocabulary)),
        links=torch.tensor([[row, row + 3] for row in range(len(texts) - 3)]),
        must_links=torch.from_numpy(vocabulary.find_all(["red2", "red3", "blue2", "blue3"]))
        .long()
        .view(2, 2),
        word_vectors=corpus.tfidf.dense().T,
        words=vocabulary.words,
        seeded_names=list(SEEDS),
        descriptions=list(SEEDS.values()),
        sequences=lambda: vocabulary.sequences(counts),
    )


def with_declared(problem: Problem, components: object, columns: Mapping[str, Sequence[Any]]) -> Problem:
    """With the ids, columns and files that the components declare."""
    declared, texts = Declared.by(components), sample_texts()
    themes = [problem.seeded_names[theme] for theme in themes_of(problem)]
    dataset = Dataset(texts, columns={name: columns.get(name, themes) for name in declared.columns})
    return replace(problem, **declared.inputs(dataset, range(len(texts)), None))


def themes_of(problem: Problem) -> Tensor:
    return torch.arange(len(problem.corpus)) % len(SEEDS)


def batch_of(problem: Problem, rows: list[int] = ROWS) -> SparseMatrix:
    return problem.corpus.counts.take(torch.tensor(rows))


def inputs_for(component: kinds.Component, problem: Problem, rows: Iterable[int] = ROWS) -> dict[str, Any]:
    return component.used_among(texts=problem.corpus.texts_at(torch.tensor(list(rows))))
