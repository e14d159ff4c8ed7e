from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import optimize, sparse, special
from sklearn.feature_extraction.text import CountVectorizer

from seedtopic import Dataset
from seedtopic.components.corrections.kernel import solve_logistic
from seedtopic.components.corrections.wording import wording_counts
from seedtopic.components.refinements.anchored_em import AnchoredEm
from seedtopic.components.refinements.anchors import Anchors
from seedtopic.components.reseedings.evidence import SeedsByEvidence
from seedtopic.components.reviews.close_calls import CloseCalls
from seedtopic.core.kinds import Pool, Strengths
from seedtopic.core.labelled import Labelled
from seedtopic.core.problem import Examples
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.rules import TextRules
from support import make_problem


@pytest.mark.parametrize("scale", [0.1, 3, 30])
def test_the_solver_finds_the_penalised_regression(scale):
    random = np.random.default_rng(0)
    features, start = random.normal(size=(30, 4)) * scale**0.5, random.normal(size=(30, 3))
    targets, weights = random.dirichlet(np.ones(3), 30), random.random((30, 1))

    def loss(flat):
        log_p = special.log_softmax(start + features @ flat.reshape(4, 3), axis=1)
        return flat @ flat / 2 - (weights * targets * log_p).sum()

    kernel = torch.tensor(features @ features.T)
    found = solve_logistic(kernel.matmul, *map(torch.tensor, (start, targets, weights)))
    assert (features.T @ found.numpy()).ravel() == pytest.approx(
        optimize.minimize(loss, np.zeros(12)).x, abs=2e-3
    )


def test_wording_counts_words_and_pairs_as_scikit_learn_does():
    texts = ["Is it, or is it not?", "", "it is NOT", "not", "Größe 42 ist größe 42", "..."]
    expected = CountVectorizer(token_pattern=r"\w+", ngram_range=(1, 2)).fit_transform(texts)
    counts = wording_counts(texts)
    assert np.array_equal((counts @ counts.T).toarray(), (expected @ expected.T).toarray())


@pytest.mark.parametrize(
    ("wrong", "right", "muted"),
    [
        (range(20, 25), [], {"a": ["red"]}),
        (range(9), [], {}),
        (range(20, 25), [30], {}),
        ([37, 38, 39], [], {}),
    ],
    ids=["typical documents", "close calls", "also borne out", "too few"],
)
def test_only_typical_documents_can_mute_a_seed(wrong, right, muted):
    dataset = Dataset(["red thing"] * 40 + ["green thing", "blue thing"])
    seeds = Seeds.parse({"a": ["red", "green"], "b": ["blue"]})
    labelled = Labelled.of(dict.fromkeys(wrong, "b") | dict.fromkeys(right, "a"), dataset, seeds.topics)
    beliefs = np.linspace([0.5, 0.5], [1, 0], 42)
    assert SeedsByEvidence()(seeds, dataset.counts(TextRules()), labelled, lambda: beliefs) == (muted, {})


def test_close_calls_prefers_doubt_and_reach_and_sees_a_small_topic():
    words = np.eye(23, dtype=np.float32)
    # The first 20 share a word. The next is a loner, and the last is the small topic's only document.
    counts = sparse.csr_array(np.vstack([words[1:21] + 3 * words[0], words[21:]]))
    probabilities = np.array([[0.95, 0.05]] * 20 + [[0.5, 0.5], [0.01, 0.99]])
    probabilities[7] = 0.55, 0.45
    chosen = CloseCalls()(Pool(probabilities, counts, counts[:0]), 2, np.random.default_rng(0))
    assert chosen.tolist() == [7, 21]


def test_labelled_documents_hold_the_refinement_to_their_topics():
    flags = torch.tensor([[0, 1, 0], [0, 0, 1], [1, 1, 0]], dtype=torch.bool)
    examples = Examples(torch.tensor([2, 0, 1]), flags, pieces=torch.tensor([1, 2, 8]))
    logits = torch.tensor([1.0, 3, 2, 6]).log().expand(3, 4)
    expected = [[0, 4, 0, 0], [0, 0, 0.5, 1.5], [0.125, 0.375, 0, 0.5]]
    beliefs = Anchors().labelled_beliefs(examples, logits, torch.eye(4)[[3, 3, 3]])
    assert beliefs.numpy() == pytest.approx(np.array(expected))

    # Two documents hold a seed each. The third holds none, and shares a word with the fourth.
    problem = make_problem([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 0]], np.eye(4, 2))
    for topic in (0, 1):
        examples = Examples(torch.tensor([2]), torch.eye(3, dtype=torch.bool)[[topic]], torch.ones(1))
        refined = AnchoredEm()(replace(problem, examples=examples), Strengths(4, 0.6, 0.17, 0))
        assert refined.logits[3].argmax() == topic
