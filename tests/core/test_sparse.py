import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from torch.testing import assert_close

from seedtopic.core.corpus import Corpus, log_softmax, softmax, tfidf
from seedtopic.core.row_gradients import backward_in_place, look_up
from seedtopic.core.sparse import SparseMatrix
from support import as_sparse

matrices = arrays(
    np.float64, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=st.sampled_from([0, 0, 1, 3])
)


@given(matrices)
def test_products_and_their_gradients(cells):
    matrix, dense = as_sparse(cells, np.float64), torch.tensor(cells)
    left, right = (torch.randn(size, 3, dtype=torch.float64, requires_grad=True) for size in cells.shape)
    assert_close(matrix @ right, dense @ right)
    assert_close(matrix.row_sums(), dense.sum(1))
    assert_close(matrix.T @ left, dense.T @ left)
    assert_close(matrix.sampled_product(left, right), (left @ right.T)[dense != 0])
    if cells.any():
        values = matrix.values.clone().requires_grad_()
        assert torch.autograd.gradcheck(lambda v, r: matrix.with_values(v) @ r, (values, right))
        assert torch.autograd.gradcheck(lambda v: matrix.with_values(v).row_sums(), (values,))
        assert torch.autograd.gradcheck(matrix.sampled_product, (left, right))


@given(matrices, st.data())
def test_take_and_compact(cells, data):
    rows = data.draw(st.lists(st.integers(0, len(cells) - 1), min_size=1))
    taken = as_sparse(cells).take(torch.tensor(rows))
    np.testing.assert_array_equal(taken.dense(), cells[rows])
    columns, compacted = taken.compact()
    assert columns.tolist() == np.flatnonzero(cells[rows].any(axis=0)).tolist()
    np.testing.assert_array_equal(compacted.dense(), cells[rows][:, columns.tolist()])
    np.testing.assert_array_equal(compacted.T.dense(), cells[rows][:, columns.tolist()].T)


def test_transposition_of_columns_past_sixteen_bits():
    columns = torch.tensor([65_536, 1, 131_073, 65_535, 1, 0])
    matrix = SparseMatrix.from_entries(torch.arange(6), columns, torch.arange(1.0, 7), (6, 131_074))
    assert matrix.T.values.tolist() == [6, 2, 5, 4, 1, 3]
    assert matrix.compact()[0].tolist() == [0, 1, 65_535, 65_536, 131_073]


@pytest.mark.parametrize("documents", [3, 400], ids=["few non-zeros", "many"])
def test_a_tables_rows_get_the_gradient_of_the_dense_formula(documents):
    cells, rows = np.random.default_rng(0).poisson(0.5, (documents, 40)), torch.tensor([7, 3, 7])
    table = torch.randn(40, 3, dtype=torch.float64, requires_grad=True)
    plain = (torch.tensor(cells).double() @ table).square().sum() + table[rows].sin().sum()
    (expected,) = torch.autograd.grad(plain, table)

    def loss(table):
        return as_sparse(cells, np.float64).pool(table).square().sum() + look_up(table, rows).sin().sum()

    table.grad = held = torch.ones_like(table)
    assert_close(torch.autograd.grad(loss(table), table), (expected,))
    backward_in_place(loss(table))
    backward_in_place(loss(table * 1))  # a table that is no parameter passes its gradient on
    assert_close(held, 1 + 2 * expected)


def test_from_entries_sums_repeats_and_drops_zeros():
    rows, columns, values = torch.tensor([[2, 0, 2, 1], [1, 0, 1, 1], [1, 5, 2, 0]])
    matrix = SparseMatrix.from_entries(rows, columns, values.float(), (4, 2))
    assert matrix.dense().tolist() == [[5, 0], [0, 0], [0, 3], [0, 0]]
    assert matrix.values.tolist() == [5, 3]


@pytest.mark.parametrize("topics", [1, 3, 16, 20])
def test_softmax_of_any_width(topics):
    weights = torch.arange(1.0, 2 * topics + 1, dtype=torch.float64).view(2, topics)
    logits = weights.log().requires_grad_()
    assert_close(softmax(logits), weights / weights.sum(1, keepdim=True))
    assert_close(log_softmax(logits).exp(), softmax(logits))
    assert torch.autograd.gradcheck(log_softmax, logits)


def test_the_same_counts_are_weighed_again_when_the_idf_changes():
    counts, idf = as_sparse(np.ones((1, 2))), torch.tensor([3.0, 4.0])
    assert tfidf(counts, idf) is tfidf(counts, idf.clone())
    assert_close(tfidf(counts, idf).values, torch.tensor([0.6, 0.8]))
    assert_close(tfidf(counts, idf.copy_(idf.flip(0))).values, torch.tensor([0.8, 0.6]))


def test_tfidf_apart_follows_the_words_that_are_asked_for():
    corpus = Corpus(as_sparse(np.array([[1, 2, 0], [0, 0, 3], [4, 0, 1]])))
    for flags in ([True, False, False], [False, True, True]):
        words = torch.tensor(flags)
        flagged, others = corpus.tfidf_apart(words)
        assert_close(flagged.dense(), corpus.tfidf.dense() * words)
        assert_close(others.dense(), corpus.tfidf.dense() * ~words)
        assert corpus.tfidf_apart(words.clone())[1] is others
