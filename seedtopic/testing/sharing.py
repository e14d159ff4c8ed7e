"""Contracts for the kinds that carry a model's answer to a document's shares."""

import numpy as np
import torch
from scipy import sparse
from torch.testing import assert_close

from seedtopic.core import kinds
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix
from seedtopic.registry import lookup
from seedtopic.testing.checks import Contracts, assert_distributions
from seedtopic.testing.samples import ROWS, batch_of, sample_texts, themes_of


def _splitter(splitter: kinds.PassageSplitter, problem: Problem) -> None:
    for text in (". ".join(sample_texts()).title(), " ".join(sample_texts())):
        starts = splitter(text, 10, "en")
        assert starts[0] == 0, "the first passage must start at 0"
        assert (np.diff(starts, append=len(text)) > 0).all(), "a passage is empty"
        assert 5 <= len(starts) <= 20, "it is far from the number of passages that was asked for"
        assert not any(text[at - 1 : at + 1].isalnum() for at in starts[1:]), "it cuts through a word"


def _roll_up(roll_up: kinds.RollUp, problem: Problem) -> None:
    passages = torch.tensor([[0.98, 0.01, 0.01], [0.01, 0.98, 0.01], [0, 0.1, 0.9], [0, 0, 0], [0, 0, 0]])
    lengths = sparse.csr_array([[70, 30, 0, 0, 0], [0, 0, 9, 9, 0], [0, 0, 0, 0, 9]], dtype=np.float32)
    shares, beliefs = roll_up(passages, SparseMatrix.from_scipy(lengths))
    assert beliefs.shape == passages.shape, "it must give each passage's probabilities"
    assert_close(shares.proportions[0], torch.tensor([0.7, 0.3, 0]), atol=0.1, rtol=0)
    for table in shares:
        assert_distributions(table[:2], 1)
        assert table[:2].argmax(1).tolist() == [0, 2], "it misses a plain main topic"
        assert not table[1, 0], "it gives a topic that is ruled out"
        assert not table[2].any(), "it makes up an answer"
    alone, _ = roll_up(passages[:2], SparseMatrix.from_scipy(lengths[:1, :2]))
    assert torch.equal(alone.proportions[0], shares.proportions[0]), "it depends on the batch"


def _mixture(mixture: kinds.Mixture, problem: Problem) -> None:
    model = lookup("SupervisionOnly").cls()
    model.allocate(problem.shape)
    model.fit(problem)
    table, themes = mixture.word_table(model.eval(), problem.seeds), torch.eye(3)[themes_of(problem)]
    allowed = themes.roll(1, 1) == 0
    for probabilities in (themes, themes.roll(2, 1)):
        shares = mixture(problem.corpus.counts, probabilities, allowed, table)
        assert_distributions(shares, 1)
        assert torch.equal(shares.argmax(1), probabilities.argmax(1)), "the main topic must be the largest"
        assert not shares[~allowed].any(), "it gives a topic that is ruled out"
        alone = mixture(batch_of(problem), probabilities[ROWS], allowed[ROWS], table)
        assert torch.equal(alone, shares[ROWS]), "it depends on the batch"


def _tagger(tagger: kinds.Tagger, problem: Problem) -> None:
    proportions = torch.tensor([[0.51, 0.49, 0], [0, 0, 1]])
    expected = proportions[:, :2] > 0
    tags = tagger(kinds.Shares(proportions, proportions), expected.float(), torch.tensor([10.0, 10.0]))
    assert tags.dtype == torch.bool, "it must give flags"
    assert torch.equal(tags, expected), "it misses plain topics"


CONTRACTS: Contracts = {
    "splitter": (kinds.PassageSplitter, _splitter),
    "roll_up": (kinds.RollUp, _roll_up),
    "mixture": (kinds.Mixture, _mixture),
    "tagger": (kinds.Tagger, _tagger),
}
