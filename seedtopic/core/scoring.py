"""From a fitted model and documents to each one's probabilities, shares and topics."""

from enum import IntEnum
from itertools import pairwise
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
from seedtopic.core.text.counting import Counts

Table = NDArray[np.float32]
"""Texts x topics"""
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


class _Settled(NamedTuple):
    """The texts of which more is known than their own words say."""

    rows: Rows
    probabilities: Table
    proportions: Table


def score(fit: Fit, dataset: Dataset, *, as_fitted: bool = False) -> Answers:
    """With `as_fitted`, this is the dataset of the fit, and keeps what the fit learned from its links."""
    if as_fitted and fit.training_rows is not None and fit.model.fitted_proportions is not None:
        linked = fit.model.fitted_proportions.cpu().numpy()
        return _answers(fit, dataset, _Settled(fit.training_rows, linked, linked))
    return _answers(fit, dataset, _roll_up(fit, dataset)[0])


def score_passages(fit: Fit, dataset: Dataset) -> tuple[Passages, Answers]:
    """All documents' passages, each judged in the light of its document. A short document is one passage."""
    passages = _split(fit, dataset, np.arange(len(dataset)))
    documents, beliefs = _roll_up(fit, dataset)
    rows = np.flatnonzero(np.isin(passages.documents, documents.rows))
    return passages, _answers(fit, passages.dataset, _Settled(rows, beliefs, beliefs))


@torch.inference_mode()
def _answers(fit: Fit, dataset: Dataset, settled: _Settled) -> Answers:
    counts, shape = fit.count(dataset), (len(dataset), len(fit.names))
    proportions, probabilities = np.empty(shape, np.float32), np.empty(shape, np.float32)
    tags, status = np.zeros(shape, bool), np.full(len(dataset), Status.OK, np.int8)
    trust, named = _trust(fit, counts), len(fit.named_topics)
    for rows, matrix in fit.vocabulary.aligned_blocks(counts, _BATCH) if len(counts) else ():
        texts = map(dataset.source.text, range(rows.start, rows.stop))
        probabilities[rows] = doubted(fit.proportions(matrix, texts), trust[rows])
        proportions[rows] = _mixed(fit, matrix, probabilities[rows])
        inside = np.flatnonzero((settled.rows >= rows.start) & (settled.rows < rows.stop))
        probabilities[settled.rows[inside]] = settled.probabilities[inside]
        proportions[settled.rows[inside]] = settled.proportions[inside]
        # What the model cannot read of a text is shared out by its lowered probabilities.
        proportions[rows] += (1 - trust[rows, None]) * (probabilities[rows] - proportions[rows])
        status[rows][np.einsum("dk->d", probabilities[rows]) == 0] = Status.NO_MATCH
        status[rows][np.diff(matrix.indptr) == 0] = Status.NO_KNOWN_WORDS
        shares = Shares(torch.from_numpy(probabilities[rows]), torch.from_numpy(proportions[rows]))
        tags[rows, :named] = _tagged(fit, matrix, shares, named)
    status[np.diff(counts.matrix.indptr) == 0] = Status.EMPTY
    status[settled.rows[settled.probabilities.any(axis=1)]] = Status.OK
    unsorted = status != Status.OK
    proportions[unsorted] = probabilities[unsorted] = 1 / len(fit.names)
    tags[unsorted] = False
    known = fit.known_labels.among(dataset)
    for row, topics in zip(known.rows, known.topics, strict=True):
        pin(topics, fit.names, named, proportions[row], probabilities[row], tags[row])
    status[known.rows] = Status.OK
    return Answers(proportions, probabilities, tags, status)


def _trust(fit: Fit, counts: Counts) -> NDArray[np.float32]:
    if fit.familiarity is None:
        return np.ones(len(counts), np.float32)
    return fit.familiarity.trust(counts, fit.vocabulary)


def _mixed(fit: Fit, matrix: sparse.csr_array, probabilities: Table) -> Table:
    """The shares of texts that are read whole."""
    if (mixture := fit.sharing.mixture) is None or fit.word_table is None:
        return probabilities
    own, allowed = (torch.as_tensor(a, device=fit.device) for a in (probabilities, fit.allowed(matrix)))
    return mixture(SparseMatrix.from_scipy(matrix, fit.device), own, allowed, fit.word_table).cpu().numpy()


def _tagged(fit: Fit, matrix: sparse.csr_array, shares: Shares, named: int) -> NDArray[np.bool_]:
    seed_counts = torch.from_numpy((matrix @ fit.seed_weights).toarray()[:, :named])
    return fit.sharing.tagger(shares, seed_counts, torch.from_numpy(matrix.sum(axis=1))).numpy()


def _split(fit: Fit, dataset: Dataset, rows: Rows) -> Passages:
    return split(dataset, rows, fit.sharing.splitter, fit.splitting, fit.vocabulary.rules)


@torch.inference_mode()
def _roll_up(fit: Fit, dataset: Dataset) -> tuple[_Settled, Table]:
    """The answers for the long documents, and for their passages."""
    lengths = word_counts(dataset, fit.vocabulary.rules)
    rows = np.flatnonzero(fit.splitting.pieces(lengths) > 1)
    probabilities, proportions = np.empty((2, len(rows), len(fit.names)), np.float32)
    if not len(rows):
        return _Settled(rows, probabilities, proportions), probabilities
    passages, documents = _split(fit, dataset, rows), dataset.take(rows)
    whole = None if fit.splitting.in_training else torch.from_numpy(_each_alone(fit, documents))
    beliefs = _each_alone(fit, passages.dataset)
    sizes = word_counts(passages.dataset, fit.vocabulary.rules).astype(np.float32)
    offsets = np.append(np.searchsorted(passages.documents, rows), len(beliefs))
    owned = sparse.csr_array((sizes, np.arange(len(sizes)), offsets))
    allowed = fit.allowed(fit.vocabulary.align(fit.count(documents)))
    firsts = np.flatnonzero(np.diff(offsets[:-1] // _BATCH, prepend=-1))
    for first, last in pairwise([*firsts, len(rows)]):
        some = slice(offsets[first], offsets[last])
        alone = beliefs[some] * allowed[first:last].repeat(np.diff(offsets[first : last + 1]), axis=0)
        shares, in_context = fit.sharing.roll_up(
            normalize(torch.from_numpy(alone), 1),
            SparseMatrix.from_scipy(owned[first:last][:, some]),
            None if whole is None else whole[first:last],
        )
        beliefs[some] = in_context.numpy()
        probabilities[first:last], proportions[first:last] = (table.numpy() for table in shares)
    if whole is None:
        probabilities = doubted(probabilities, _trust(fit, fit.count(documents)))
    return _Settled(rows, probabilities, proportions), beliefs


def _each_alone(fit: Fit, dataset: Dataset) -> Table:
    """The model's probabilities. They are 0 for a text without a known word."""
    alone = np.empty((len(dataset), len(fit.names)), np.float32)
    counts = fit.count(dataset)
    trust = _trust(fit, counts)
    for rows, matrix in fit.vocabulary.aligned_blocks(counts, _BATCH):
        texts = map(dataset.source.text, range(rows.start, rows.stop))
        alone[rows] = doubted(fit.proportions(matrix, texts), trust[rows])
        alone[rows][np.diff(matrix.indptr) == 0] = 0
    return alone
