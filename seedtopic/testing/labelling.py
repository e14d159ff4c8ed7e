"""Contracts for the kinds that learn from labels, and choose what to label."""

from dataclasses import replace

import numpy as np
import torch

from seedtopic.components.tallies import proportions_of
from seedtopic.core import kinds
from seedtopic.core.dataset import Dataset
from seedtopic.core.labelled import Labelled
from seedtopic.core.problem import Examples, Problem
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.rules import TextRules
from seedtopic.registry import lookup
from seedtopic.testing.checks import Contracts, assert_distributions, assert_shape, restored
from seedtopic.testing.samples import ROWS, SEEDS, batch_of, inputs_for, sample_texts, themes_of


def _reseeding(reseeding: kinds.Reseeding, problem: Problem) -> None:
    dataset, seeds = Dataset(sample_texts()), Seeds.parse({"red": ["red0"], "green": ["green0"]})
    labelled = Labelled.of(dict(enumerate(list(SEEDS) * 5)), dataset, seeds.topics)
    revision = reseeding(seeds, dataset.counts(TextRules()), labelled, lambda: np.eye(3)[themes_of(problem)])
    assert not revision.muted, "it mutes a seed that the labels bear out"
    assert revision.added.get("blue"), "it gives a new topic no words"
    assert revision.added["blue"][0].startswith("blue"), "a new topic's first word is not of its theme"


@torch.no_grad()
def _correction(correction: kinds.Correction, problem: Problem) -> None:
    model = lookup("SupervisionOnly").cls()
    model.allocate(problem.shape)
    model.fit(problem)
    wanted, rows = themes_of(problem).masked_fill(themes_of(problem) == 2, 3), torch.arange(45)
    examples = Examples(rows, torch.eye(4, dtype=torch.bool)[wanted[rows]], torch.ones_like(rows))
    correction.correct(model.eval(), replace(problem, examples=examples), needs_free=True)
    proportions = proportions_of(correction.eval(), problem.corpus)
    assert_shape("its proportions", proportions, (60, 4), "B x K, with a free topic for the label other")
    assert_distributions(proportions, 1, "its proportions")
    assert_distributions(correction.topic_words(), 0, "its topic_words")
    assert (proportions.argmax(1) == wanted)[45:].float().mean() > 0.9, "similar documents do not follow"
    batch = correction.proportions(batch_of(problem), **inputs_for(correction, problem))
    assert torch.equal(batch, proportions[ROWS]), "it depends on the batch"
    copy = restored(correction, problem.shape._replace(topics=4))
    assert torch.equal(proportions_of(copy, problem.corpus), proportions), "it changes when it is saved"


def _review(strategy: kinds.ReviewStrategy, problem: Problem) -> None:
    counts = Dataset(sample_texts()).counts(TextRules()).matrix
    probabilities = np.random.default_rng(0).dirichlet(np.ones(3), 55).astype(np.float32)
    for labelled, count in ((counts[:0], 10), (counts[55:], 55)):
        pool = kinds.Pool(probabilities, counts[:55], labelled)
        chosen, again = (strategy(pool, count, np.random.default_rng(0)).tolist() for _ in range(2))
        assert len(set(chosen) & set(range(55))) == len(chosen) == count, "it must give different rows"
        assert chosen == again, "it is not repeatable"


CONTRACTS: Contracts = {
    "reseeding": (kinds.Reseeding, _reseeding),
    "correction": (kinds.Correction, _correction),
    "review": (kinds.ReviewStrategy, _review),
}
