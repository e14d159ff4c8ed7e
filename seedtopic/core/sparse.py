"""Sparse matrices on any torch device, with the two products that the models are made of.

Both products, and both of their gradients, cost one pass over the non-zeros. They rest on
`embedding_bag`, which on a CPU is several times faster than torch's sparse product and its gradient.
Off the CPU, no shape depends on the data, because the host would have to wait for the device to learn it.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from seedtopic.core.row_gradients import has_row_gradients, table_gradient

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
_WORTH_SORTING = 3000
"""Fewer non-zeros are faster to visit one by one than to sort by column."""
_PIECE = 256
_MOST_CELLS = 2**24


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where the non-zeros are, in CSR order. Matrices that share a pattern share its cached views."""

    offsets: Tensor
    columns: Tensor
    width: int
    has_long_rows: bool = False
    """As after a transposition, where a frequent word's row holds most documents."""

    @property
    def height(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def rows(self) -> Tensor:
        return torch.repeat_interleave(self.offsets.diff(), output_size=len(self.columns))

    @cached_property
    def column_sizes(self) -> Tensor:
        return self.transposition[0].offsets.diff()

    @cached_property
    def transposition(self) -> tuple["Pattern", Tensor]:
        """The transposed pattern, and the order in which it visits the non-zeros."""
        if self.columns.is_cpu:  # SciPy sorts by counting, which is many times faster
            cells = np.arange(len(self.columns), dtype=np.int32), self.columns.numpy(), self.offsets.numpy()
            flipped = sparse.csr_array(cells, (self.height, self.width)).tocsc()
            offsets, rows, order = (
                torch.from_numpy(a).int() for a in (flipped.indptr, flipped.indices, flipped.data)
            )
        else:
            order = self.columns.argsort(stable=True)
            every_column = torch.arange(self.width + 1, dtype=self.columns.dtype, device=order.device)
            offsets = torch.searchsorted(self.columns.index_select(0, order), every_column, out_int32=True)
            rows = self.rows.index_select(0, order)
        return Pattern(offsets, rows, self.height, self.height > _PIECE), order

    @cached_property
    def compaction(self) -> tuple[Tensor, "Pattern"]:
        """The columns that are in use, and the pattern of those columns alone."""
        if not self.columns.is_cpu:
            return torch.arange(self.width, device=self.columns.device), self
        # Dropping empty columns keeps the order, so both patterns can share one sort.
        transposed, order = self.transposition
        ends = transposed.offsets.numpy()
        used = np.flatnonzero(ends[1:] > ends[:-1])
        places = np.empty(self.width, np.int32)
        places[used] = np.arange(len(used))
        pattern = Pattern(self.offsets, torch.from_numpy(places.take(self.columns.numpy())), len(used))
        offsets = torch.from_numpy(np.append(ends[used], ends[-1]))
        vars(pattern)["transposition"] = Pattern(offsets, transposed.columns, self.height), order
        return torch.from_numpy(used), pattern


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """A CSR matrix. Gradients flow through `values` and through dense operands."""

    pattern: Pattern
    values: Tensor

    @classmethod
    def from_scipy(cls, matrix: sparse.csr_array, device: torch.device | str = "cpu") -> "SparseMatrix":
        offsets, columns = (
            torch.as_tensor(indices, dtype=torch.int32, device=device)
            for indices in (matrix.indptr, matrix.indices)
        )
        return cls(Pattern(offsets, columns, matrix.shape[1]), torch.as_tensor(matrix.data, device=device))

    @classmethod
    def from_entries(
        cls, rows: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, int]
    ) -> "SparseMatrix":
        """Entries may come in any order. Those in one cell are summed, and zeros are dropped."""
        height, width = shape
        kept = values != 0
        cells, cell_of_entry = (rows.long() * width + columns)[kept].unique(return_inverse=True)
        summed = values.new_zeros(len(cells)).index_add_(0, cell_of_entry, values[kept])
        offsets = _offsets(torch.bincount(cells // width, minlength=height))
        return cls(Pattern(offsets, (cells % width).int(), width), summed)

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.height, self.pattern.width

    @cached_property
    def T(self) -> "SparseMatrix":
        pattern, order = self.pattern.transposition
        return SparseMatrix(pattern, self.values.index_select(0, order))

    def with_values(self, values: Tensor) -> "SparseMatrix":
        return SparseMatrix(self.pattern, values)

    def without_zeros(self) -> "SparseMatrix":
        return self.keeping(self.values != 0)

    def keeping(self, wanted: Tensor) -> "SparseMatrix":
        """Only the non-zeros that are flagged."""
        places, pattern = wanted.nonzero().squeeze(1), self.pattern
        offsets = torch.searchsorted(places, pattern.offsets, out_int32=True)
        kept = Pattern(offsets, pattern.columns.index_select(0, places), pattern.width)
        return SparseMatrix(kept, self.values.index_select(0, places))

    def dense(self) -> Tensor:
        cells = self.pattern.rows.long(), self.pattern.columns.long()
        return self.values.new_zeros(self.shape).index_put(cells, self.values, accumulate=True)

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _Product.apply(self, self.values, dense) if torch.is_grad_enabled() else _multiply(self, dense)

    def pool(self, table: Tensor) -> Tensor:
        """`self @ table` for a parameter with a row for each word. See `look_up` for its gradient."""
        if self.values.requires_grad or not has_row_gradients(table):
            return self @ table
        return _Pool.apply(self, table)

    def sampled_product(self, left: Tensor, right: Tensor) -> Tensor:
        """The cells of `left @ right.T` at this matrix's non-zeros."""
        return (_SampledProduct.apply if torch.is_grad_enabled() else _sample)(self.pattern, left, right)

    def row_sums(self) -> Tensor:
        return (_RowSums.apply if self.values.requires_grad else _row_sums)(self.pattern, self.values)

    def mean_row(self) -> Tensor:
        """As a column."""
        return self.T.row_sums()[:, None] / self.shape[0]

    def by_row(self, vector: Tensor) -> Tensor:
        """For each non-zero, the entry of `vector` for its row."""
        return vector.index_select(0, self.pattern.rows)

    def by_column(self, vector: Tensor) -> Tensor:
        """For each non-zero, the entry of `vector` for its column."""
        return vector.index_select(0, self.pattern.columns)

    def normalize_rows(self) -> "SparseMatrix":
        return self.with_values(self.values / self.by_row(self.row_sums()))

    def take(self, rows: Tensor, entries: int | None = None) -> "SparseMatrix":
        """These rows. Given their number of non-zeros, the host need not wait for the device."""
        starts = self.pattern.offsets[rows]
        sizes = self.pattern.offsets[rows + 1] - starts
        offsets = _offsets(sizes)
        places = (starts - offsets[:-1]).repeat_interleave(sizes, output_size=entries)
        places += torch.arange(len(places), dtype=places.dtype, device=places.device)
        pattern = Pattern(offsets, self.pattern.columns.index_select(0, places), self.pattern.width)
        return SparseMatrix(pattern, self.values.index_select(0, places))

    def compact(self) -> tuple[Tensor, "SparseMatrix"]:
        """The columns that are in use, and the matrix of those columns alone."""
        columns, pattern = self.pattern.compaction
        return columns, SparseMatrix(pattern, self.values)


def membership(groups: NDArray[np.integer], number: int) -> sparse.csr_array:
    """Items x groups in SciPy's form, with a 1 for each item's group. An item of group -1 has none."""
    cells = (groups >= 0).astype(np.float64), groups.clip(0), np.arange(len(groups) + 1)
    return sparse.csr_array(cells, (len(groups), number))


def _offsets(sizes: Tensor) -> Tensor:
    return pad(sizes.cumsum(0, dtype=torch.int32), (1, 0))


def _multiply(matrix: SparseMatrix, dense: Tensor) -> Tensor:
    # Detached operands take the fast kernel, which keeps nothing for a backward pass.
    pattern, values, dense = matrix.pattern, matrix.values.detach(), dense.detach().contiguous()
    if values.is_cpu or not pattern.has_long_rows:
        return _sum_bags(pattern.columns, dense, pattern.offsets, values)
    # A GPU gives each bag to one thread, so the rows are cut into pieces, and those are summed.
    cuts = torch.arange(0, len(values), _PIECE, dtype=torch.int32, device=values.device)
    pieces = _sum_bags(pattern.columns, dense, torch.cat([pattern.offsets, cuts]).sort().values, values)
    rows = torch.arange(pattern.height + 1, dtype=torch.int32, device=values.device)
    first_pieces = rows + torch.searchsorted(cuts, pattern.offsets, out_int32=True)
    return _sum_bags(torch.arange(len(pieces), dtype=torch.int32, device=values.device), pieces, first_pieces)


def _sum_bags(rows: Tensor, table: Tensor, offsets: Tensor, weights: Tensor | None = None) -> Tensor:
    return embedding_bag(
        rows, table, offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
    )


def _add_transposed_product(matrix: SparseMatrix, dense: Tensor, total: Tensor) -> None:
    """`total += matrix.T @ dense`, in the rows that change."""
    if len(matrix.values) > _WORTH_SORTING:
        columns, compacted = matrix.compact()
        total.index_add_(0, columns, _multiply(compacted.T, dense))
    else:
        cells = torch.stack([matrix.pattern.columns, matrix.pattern.rows])
        shape, device = matrix.shape[::-1], total.device
        flipped = torch.sparse_coo_tensor(cells, matrix.values, shape, device=device, check_invariants=False)
        torch.addmm(total, flipped, dense, out=total)


def _row_sums(pattern: Pattern, values: Tensor) -> Tensor:
    return torch.segment_reduce(values, "sum", offsets=pattern.offsets, unsafe=True)


def _sample(pattern: Pattern, left: Tensor, right: Tensor) -> Tensor:
    if not left.is_cpu:
        size = _MOST_CELLS // left.shape[1]
        blocks = zip(pattern.rows.split(size), pattern.columns.split(size), strict=True)
        return torch.cat([left.index_select(0, i).mul_(right.index_select(0, j)).sum(1) for i, j in blocks])
    zeros, shape = left.new_zeros(len(pattern.columns)), (pattern.height, pattern.width)
    where = torch.sparse_csr_tensor(
        pattern.offsets, pattern.columns, zeros, shape, device=left.device, check_invariants=False
    )
    return torch.sparse.sampled_addmm(where, left.contiguous(), right.contiguous().T, out=where).values()


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, values: Tensor, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        ctx.save_for_backward(dense)
        return _multiply(matrix, dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        _, values_need_it, dense_needs_it = ctx.needs_input_grad
        (dense,) = ctx.saved_tensors
        return (
            None,
            _sample(ctx.matrix.pattern, gradient, dense) if values_need_it else None,
            _multiply(ctx.matrix.T, gradient) if dense_needs_it else None,
        )


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, table: Tensor) -> Tensor:
        ctx.matrix, ctx.table = matrix, table
        return _multiply(matrix, table)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor | None]:
        return None, table_gradient(ctx.table, partial(_add_transposed_product, ctx.matrix, gradient))


class _RowSums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, values: Tensor) -> Tensor:
        ctx.pattern = pattern
        return _row_sums(pattern, values)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, gradient.index_select(0, ctx.pattern.rows)


class _SampledProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, left: Tensor, right: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(left, right)
        return _sample(pattern, left, right)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor]:
        left, right = ctx.saved_tensors
        matrix = SparseMatrix(ctx.pattern, gradient.contiguous())
        return None, _multiply(matrix, right), _multiply(matrix.T, left)
