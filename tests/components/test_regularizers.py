import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from torch.testing import assert_close

from seedtopic.components.augmentations.deletion import RandomDeletion, SeedDeletion
from seedtopic.components.graphs import most_similar, neighbour_pairs, symmetric_graph
from seedtopic.components.regularizers.consistency import Consistency
from seedtopic.components.regularizers.document_links import DocumentLinks
from seedtopic.components.regularizers.keywords import KeywordPenalties
from seedtopic.components.regularizers.word_links import WordLinks
from seedtopic.components.schedules.ramps import CosineRamp, LinearRamp
from seedtopic.components.supervision.seed_documents import SeedDocumentTargets
from seedtopic.core.corpus import Corpus
from support import as_sparse, make_problem

counts = arrays(np.float32, (7, 4), elements=st.integers(0, 3))
# Three one-word documents, whose "encoding" is a row of LOGITS.
LOGITS = torch.tensor([[0.5, 0.5], [0.8, 0.2], [0.1, 0.9]]).log()
SEEDS = [[1, 0], [0, 0], [0, 1]]


def encode(batch, texts=None):
    return SimpleNamespace(mean=batch @ LOGITS)


def step_for(problem, rows, **model):
    batch = problem.corpus.counts.take(torch.tensor(rows))
    model = SimpleNamespace(encode=encode, encode_words=LOGITS.__getitem__, **model)
    return SimpleNamespace(
        rows=torch.tensor(rows), counts=batch, encoding=encode(batch), model=model, encode_copy=encode
    )


@given(counts, st.integers(1, 7))
def test_neighbours_match_a_full_sort_whatever_the_block(cells, block_rows):
    similarity = cells @ cells.T
    np.fill_diagonal(similarity, 0)
    values, others = most_similar(as_sparse(cells), 2, block_rows)
    for row, best in enumerate(np.argsort(-similarity, axis=1, kind="stable")[:, :2]):
        assert set(others[row][values[row] > 0].tolist()) == {at for at in best if similarity[row, at] > 0}
    graph = symmetric_graph(neighbour_pairs(as_sparse(cells), 2, 100), 7).dense()
    assert torch.equal(graph, graph.T)
    assert not graph.diagonal().any()


def test_the_approximate_search_finds_most_neighbours():
    random = np.random.default_rng(0)
    cells = np.kron(np.eye(12), np.ones((50, 10))) * random.poisson(1, (600, 120)) + (
        random.random((600, 120)) < 0.02
    )
    documents = Corpus(as_sparse(cells)).tfidf
    exact, found = ({*map(tuple, neighbour_pairs(documents, 5, limit).tolist())} for limit in (600, 60))
    assert len(exact & found) > 0.9 * len(exact)
    assert len(neighbour_pairs(as_sparse(np.ones((500, 2))), 1, 60)) == 500


def test_partner_agreement_averages_over_partners():
    problem = make_problem([*np.eye(3), [1, 0, 0]], SEEDS, links=torch.tensor([[0, 1], [0, 2]]))
    regularizer = DocumentLinks()
    regularizer.prepare(problem)
    # Symmetric KL of two coins is the difference of their chances times that of their log odds.
    expected = (0.3 * math.log(4) + 0.4 * math.log(9)) / 2
    assert regularizer(step_for(problem, [0] * 20_000))["link_agreement"] == pytest.approx(expected, abs=0.01)
    assert regularizer(step_for(problem, [1, 3]))["link_agreement"] == pytest.approx(0.3 * math.log(4) / 2)


def test_word_links():
    problem, regularizer = make_problem(np.eye(3), SEEDS, must_links=torch.tensor([[1, 2]])), WordLinks()
    regularizer.prepare(problem)
    assert regularizer(step_for(problem, [0]))["must_link_agreement"] == pytest.approx(0.7 * math.log(36))


def test_keyword_penalties():
    class Decoder:
        vectors = torch.tensor([[1.0, 0], [1, 0.5], [0, 1]])  # only the first seed has a near word

        def __call__(self):
            return torch.tensor([[0.5, 0.1], [0.3, 0.2], [0.2, 0.7]]).log()

    problem, penalties = make_problem(np.eye(3), SEEDS), KeywordPenalties(topic_scale=1.0)
    step = step_for(problem, [0, 1], decoder=Decoder())
    penalties.prepare(problem)
    penalties.attach(step.model)
    expected = {"keyword_encoding": (0.5 + 0.08) / 2, "keyword_emission": (0.25 + 0.49 + 0.09) / 2}
    assert {name: float(loss) for name, loss in penalties(step).items()} == pytest.approx(expected)


def test_seed_deletion_zeroes_exactly_the_seeds():
    deletion = SeedDeletion()
    deletion.prepare(make_problem(np.eye(3), SEEDS))
    assert deletion(as_sparse([[2, 3, 1], [1, 0, 0]])).dense().tolist() == [[0, 3, 0], [0, 0, 0]]


def test_a_corrupted_document_keeps_its_target_unless_it_is_emptied():
    problem = make_problem([[1, 1, 0], [0, 0, 1]], SEEDS)
    source = SeedDocumentTargets(corruption=SeedDeletion())
    source.prepare(problem)
    step = step_for(problem, [0, 1])
    step.log_theta = None
    assert source(step)["document_target"] == pytest.approx(-math.log(0.8) / 2)


@given(counts, st.sampled_from([0.0, 0.5, 1.0]), st.integers(1, 3))
def test_random_deletion_leaves_the_right_number_of_tokens(cells, rate, keep):
    after, lengths = RandomDeletion(rate, keep)(as_sparse(cells)).dense().numpy(), cells.sum(axis=1)
    assert (after <= cells).all()
    assert (
        after.sum(axis=1).tolist()
        == np.minimum(lengths, np.maximum(lengths - (rate * lengths).round(), keep)).tolist()
    )


def test_random_deletion_is_uniform_over_tokens():
    kept = RandomDeletion(0.5, 1)(as_sparse([[6, 1, 3]] * 10_000)).dense().mean(0)
    assert_close(kept, torch.tensor([3, 0.5, 1.5]), atol=0.03, rtol=0)


def test_ramps():
    assert [LinearRamp(0.0, 2.0, 0.5)(progress) for progress in (0, 0.125, 0.5, 1)] == [0, 0.5, 2, 2]
    assert [CosineRamp()(progress) for progress in (0, 1 / 3, 1)] == pytest.approx([1, 0.75, 0])


@pytest.mark.parametrize(("sampled", "expected"), [(False, 0.3 * math.log(4)), (True, 0.7 * math.log(36))])
def test_consistency_compares_means_or_samples(sampled, expected):
    copy = SimpleNamespace(mean=LOGITS[1:2], sample=lambda: LOGITS[2:])
    own = SimpleNamespace(mean=LOGITS[:1])
    step = SimpleNamespace(
        counts=as_sparse([[1]]), encoding=own, log_theta=LOGITS[1:2], encode_copy=lambda _: copy
    )
    losses = Consistency(RandomDeletion(), semantic=False, sampled=sampled)(step)
    assert losses["perturbation_consistency"].item() == pytest.approx(expected)
