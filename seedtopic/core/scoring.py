"""From a fitted model and documents to each one's probabilities, shares and topics."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from seedtopic.core.corpus import normalize
from seedtopic.core.dataset import Dataset
from seedtopic.core.familiarity import doubted
from seedtopic.core.fitted import Fit
from seedtopic.core.kinds import Shares
from seedtopic.core.passages import Passages, Rows, split, word_counts
from seedtopic.core.pinning import pin
from seedtopic.core.sparse import SparseMatrix
from seedtopic.core.text.inputs import Input

Table = NDArray[np.float32]
"""Texts x topics"""
Flags = NDArray[np.bool_]
_BATCH = 8192


class Status(IntEnum):
    OK = 0
    EMPTY = 1
    NO_KNOWN_WORDS = 2
    NO_MATCH = 3

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


class Answers(NamedTuple):
    """A row for each text. One without a topic has equal proportions and probabilities, and no tags."""

    proportions: Table
    probabilities: Table
    tags: NDArray[np.bool_]
    status: NDArray[np.int8]


class _Batch(NamedTuple):
    """Some texts of a dataset, as a model reads them."""

    source: Input
    rows: Rows
    matrix: sparse.csr_array
    trust: NDArray[np.float32]

    def where(self, wanted: Flags) -> "_Batch":
        if wanted.all():
            return self
        return _Batch(self.source, self.rows[wanted], self.matrix[wanted], self.trust[wanted])


class _Settled(NamedTuple):
    """The texts of which more is known than their own words say."""

    flags: Flags
    shares: Callable[[_Batch], tuple[Table, Table]]
    """The probabilities and proportions for some of them."""

    @classmethod
    def given(cls, flags: Flags, beliefs: Table) -> "_Settled":
        return cls(flags, lambda batch: (beliefs[batch.rows],) * 2)


@torch.inference_mode()
def score(fit: Fit, dataset: Dataset, *, as_fitted: bool = False) -> Answers:
    """With `as_fitted`, this is the dataset of the fit, and keeps what the fit learned from its links."""
    if as_fitted and fit.training_rows is not None and fit.model.fitted_proportions is not None:
        is_linked, linked = np.zeros(len(dataset), bool), _table(fit, dataset)
        is_linked[fit.training_rows] = True
        linked[fit.training_rows] = fit.model.fitted_proportions.cpu().numpy()
        return _answers(fit, dataset, _Settled.given(is_linked, linked))
    if not (is_long := _is_long(fit, dataset)).any():
        return _answers(fit, dataset, None)
    long = _LongDocuments(fit, _split(fit, dataset, np.flatnonzero(is_long)), is_long)
    return _answers(fit, dataset, _Settled(is_long, long.roll_up))


@torch.inference_mode()
def score_passages(fit: Fit, dataset: Dataset) -> tuple[Passages, Answers]:
    """All documents' passages, each judged in the light of its document. A short document is one passage."""
    passages, is_long = _split(fit, dataset, np.arange(len(dataset))), _is_long(fit, dataset)
    long = _LongDocuments(fit, passages, is_long)
    for batch in _batches(fit, dataset, is_long):
        long.roll_up(batch)
    settled = _Settled.given(is_long[passages.documents], long.beliefs)
    return passages, _answers(fit, passages.dataset, settled)


def _answers(fit: Fit, dataset: Dataset, settled: _Settled | None) -> Answers:
    proportions, probabilities = _table(fit, dataset), _table(fit, dataset)
    tags, status = np.zeros(proportions.shape, bool), np.full(len(dataset), Status.OK, np.int8)
    named, is_settled = len(fit.named_topics), settled.flags if settled else np.zeros(len(dataset), bool)
    for batch in _batches(fit, dataset):
        rows = slice(batch.rows[0], batch.rows[-1] + 1)
        if settled and is_settled[rows].any():
            some = batch.where(is_settled[rows])
            probabilities[some.rows], proportions[some.rows] = settled.shares(some)
        if not is_settled[rows].all():
            some = batch.where(~is_settled[rows])
            probabilities[some.rows] = own = _each_alone(fit, some)
            proportions[some.rows] = _mixed(fit, some.matrix, own)
        # What the model cannot read of a text is shared out by its lowered probabilities.
        proportions[rows] += (1 - batch.trust[:, None]) * (probabilities[rows] - proportions[rows])
        unsorted = np.flatnonzero(np.einsum("dk->d", probabilities[rows]) == 0)
        status[batch.rows[unsorted]] = _reasons(fit, dataset, batch, unsorted)
        shares = Shares(torch.from_numpy(probabilities[rows]), torch.from_numpy(proportions[rows]))
        tags[rows, :named] = _tagged(fit, batch.matrix, shares, named)
    is_unsorted = status != Status.OK
    proportions[is_unsorted] = probabilities[is_unsorted] = 1 / len(fit.names)
    tags[is_unsorted] = False
    known = fit.known_labels.among(dataset)
    for row, topics in zip(known.rows, known.topics, strict=True):
        pin(topics, fit.names, named, proportions[row], probabilities[row], tags[row])
    status[known.rows] = Status.OK
    return Answers(proportions, probabilities, tags, status)


class _LongDocuments:
    """Documents that are judged by their passages."""

    def __init__(self, fit: Fit, passages: Passages, is_long: Flags) -> None:
        self._fit = fit
        self.beliefs = _table(fit, passages.dataset)
        """Each passage's probabilities: alone, and once its document is rolled up, in the light of that."""
        for batch in _batches(fit, passages.dataset, is_long[passages.documents]):
            self.beliefs[batch.rows] = _each_alone(fit, batch)
        sizes = word_counts(passages.dataset, fit.vocabulary.rules).astype(np.float32)
        offsets = np.searchsorted(passages.documents, np.arange(len(is_long) + 1))
        self._sizes = sparse.csr_array((sizes, np.arange(len(sizes)), offsets), (len(is_long), len(sizes)))

    def roll_up(self, documents: _Batch) -> tuple[Table, Table]:
        """Their probabilities and proportions. It takes about a batch of passages at a time."""
        groups = self._sizes.indptr[documents.rows] // _BATCH
        parts = (self._roll_up(documents.where(groups == group)) for group in np.unique(groups))
        probabilities, proportions = map(np.concatenate, zip(*parts, strict=True))
        return probabilities, proportions

    def _roll_up(self, documents: _Batch) -> tuple[Table, Table]:
        fit, sizes = self._fit, self._sizes[documents.rows]
        alone = self.beliefs[sizes.indices] * fit.allowed(documents.matrix).repeat(np.diff(sizes.indptr), 0)
        lengths = sparse.csr_array((sizes.data, np.arange(len(alone)), sizes.indptr))
        whole = None if fit.splitting.in_training else torch.from_numpy(_each_alone(fit, documents))
        shares, in_context = fit.sharing.roll_up(
            normalize(torch.from_numpy(alone), 1), SparseMatrix.from_scipy(lengths), whole
        )
        self.beliefs[sizes.indices] = in_context.numpy()
        probabilities, proportions = (table.numpy() for table in shares)
        return doubted(probabilities, documents.trust) if whole is None else probabilities, proportions


def _batches(fit: Fit, dataset: Dataset, wanted: Flags | None = None) -> Iterator[_Batch]:
    """All texts in order, or those that are wanted. No batch is empty."""
    if not len(dataset) or not (wanted is None or wanted.any()):
        return
    counts, trust = fit.count(dataset), np.ones(len(dataset), np.float32)
    if fit.familiarity:
        trust = fit.familiarity.trust(counts, fit.vocabulary)
    for rows, matrix in fit.vocabulary.aligned_blocks(counts, _BATCH):
        batch = _Batch(dataset.source, np.arange(rows.start, rows.stop), matrix, trust[rows])
        if wanted is None or wanted[rows].any():
            yield batch if wanted is None else batch.where(wanted[rows])


def _each_alone(fit: Fit, batch: _Batch) -> Table:
    """The model's probabilities. They are 0 for a text without a known word."""
    alone = doubted(fit.proportions(batch.matrix, batch.source.texts(batch.rows)), batch.trust)
    alone[np.diff(batch.matrix.indptr) == 0] = 0
    return alone


def _reasons(fit: Fit, dataset: Dataset, batch: _Batch, places: Rows) -> NDArray[np.int8]:
    """Why these texts of the batch have no topic."""
    offsets, rows = fit.count(dataset).matrix.indptr, batch.rows[places]
    has_known_words = np.diff(batch.matrix.indptr)[places] > 0
    reasons = np.where(has_known_words, Status.NO_MATCH, Status.NO_KNOWN_WORDS)
    return np.where(offsets[rows] == offsets[rows + 1], Status.EMPTY, reasons)


def _mixed(fit: Fit, matrix: sparse.csr_array, probabilities: Table) -> Table:
    """The shares of texts that are read whole."""
    if (mixture := fit.sharing.mixture) is None or fit.word_table is None:
        return probabilities
    own, allowed = (torch.as_tensor(a, device=fit.device) for a in (probabilities, fit.allowed(matrix)))
    return mixture(SparseMatrix.from_scipy(matrix, fit.device), own, allowed, fit.word_table).cpu().numpy()


def _tagged(fit: Fit, matrix: sparse.csr_array, shares: Shares, named: int) -> NDArray[np.bool_]:
    counts = SparseMatrix.from_scipy(matrix)
    return fit.sharing.tagger(shares, (counts @ fit.seed_weights)[:, :named], counts.row_sums()).numpy()


def _table(fit: Fit, dataset: Dataset) -> Table:
    return np.zeros((len(dataset), len(fit.names)), np.float32)


def _is_long(fit: Fit, dataset: Dataset) -> Flags:
    return fit.splitting.pieces(word_counts(dataset, fit.vocabulary.rules)) > 1


def _split(fit: Fit, dataset: Dataset, rows: Rows) -> Passages:
    return split(dataset, rows, fit.sharing.splitter, fit.splitting, fit.vocabulary.rules, or_more=True)
