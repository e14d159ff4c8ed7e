"""Contracts for the parts of the neural model."""

from typing import Any

import torch
from torch.testing import assert_close

from seedtopic.core import kinds
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix
from seedtopic.testing.checks import Contracts, assert_distributions, assert_gradients_reach, restored
from seedtopic.testing.samples import EMBEDDING_SIZE, ROWS, batch_of, inputs_for


def prepare_part(part: Any, problem: Problem) -> None:
    part.allocate(problem.shape, EMBEDDING_SIZE)
    with torch.no_grad():
        part.prepare(problem)


def _encoder(encoder: kinds.DocumentEncoder, problem: Problem) -> None:
    prepare_part(encoder, problem)
    embeddings = torch.randn(problem.shape.words, EMBEDDING_SIZE, requires_grad=True)

    def encode(encoder: kinds.DocumentEncoder, rows: list[int] = ROWS) -> kinds.Encoding:
        return encoder(batch_of(problem, rows), embeddings, **inputs_for(encoder, problem, rows))

    encoding = encode(encoder)
    assert [tuple(part.shape) for part in encoding] == [(4, 3), (4, 3), (4, EMBEDDING_SIZE)]
    assert_gradients_reach([embeddings, *encoder.parameters()], encoding)
    together = encode(encoder.eval()).mean
    assert torch.equal(encode(encoder, ROWS[2:3]).mean[0], together[2]), "it depends on the batch"
    copy = restored(encoder, problem.shape, EMBEDDING_SIZE)
    assert torch.equal(encode(copy).mean, together), "it changes when it is saved"


def _word_encoder(encoder: kinds.WordEncoder, problem: Problem) -> None:
    prepare_part(encoder, problem)
    vectors = torch.randn(6, EMBEDDING_SIZE, requires_grad=True)
    assert_gradients_reach([vectors, *encoder.parameters()], [encoder(vectors)])
    together = encoder.eval()(vectors)
    assert together.shape == (6, 3)
    assert_close(encoder(vectors[2:3])[0], together[2])
    assert torch.equal(restored(encoder, problem.shape, EMBEDDING_SIZE)(vectors), together)


def _decoder(decoder: kinds.Decoder, problem: Problem) -> None:
    prepare_part(decoder, problem)
    assert decoder().shape == decoder.word_scores().shape == problem.seeds.shape
    assert_distributions(decoder().exp(), 0)
    assert_gradients_reach(decoder.parameters(), [decoder()])
    every_word = torch.ones(2, problem.shape.words).nonzero()
    counts = SparseMatrix.from_entries(
        every_word[:, 0], every_word[:, 1], torch.ones(len(every_word)), (2, problem.shape.words)
    )
    assert_distributions(decoder.eval().likelihoods(torch.randn(2, 3).softmax(1), counts).view(2, -1), 1)

    wanted, others = torch.randn(problem.shape).softmax(0), ~problem.seeds.any(1)
    decoder.start_at(wanted)
    assert_close(decoder()[others].log_softmax(0), wanted[others].log().log_softmax(0), atol=0.5, rtol=0)
    assert torch.equal(restored(decoder, problem.shape, EMBEDDING_SIZE)(), decoder())


def _posterior(posterior: kinds.Posterior, problem: Problem) -> None:
    prepare_part(posterior, problem)
    for spread in (1, 200):
        shapes = (4, 3), problem.shape, problem.shape
        logs = [(spread * torch.randn(shape)).log_softmax(1).requires_grad_() for shape in shapes]
        reconstruction, divergence = posterior(batch_of(problem), *logs)
        assert reconstruction.shape == divergence.shape == (4,)
        assert (reconstruction >= 0).all()
        assert (divergence >= -1e-3).all()
        assert_gradients_reach(logs, [reconstruction, divergence])
        alone = posterior(batch_of(problem, ROWS[2:3]), logs[0][2:3], *logs[1:])
        assert_close(torch.cat(alone), torch.stack([reconstruction[2], divergence[2]]))
        assert_distributions(posterior.assign(logs[0], logs[1][:4]), 1)


CONTRACTS: Contracts = {
    "encoder": (kinds.DocumentEncoder, _encoder),
    "word_encoder": (kinds.WordEncoder, _word_encoder),
    "decoder": (kinds.Decoder, _decoder),
    "posterior": (kinds.Posterior, _posterior),
}
