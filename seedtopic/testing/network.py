"""Contracts for the parts of the neural model."""

from typing import Any

import torch
from torch.testing import assert_close

from seedtopic.core import kinds
from seedtopic.core.problem import Problem
from seedtopic.core.sparse import SparseMatrix
from seedtopic.testing.checks import (
    Contracts,
    assert_distributions,
    assert_gradients_reach,
    assert_shape,
    restored,
    trained_parameters,
)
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
    assert isinstance(encoding, kinds.Encoding), "it must return an Encoding"
    assert_shape("the mean", encoding.mean, (4, 3), "B x K")
    assert_shape("the log variance", encoding.log_variance, (4, 3), "B x K")
    assert_shape("the embedding", encoding.embedding, (4, EMBEDDING_SIZE), "B x E")
    assert_gradients_reach({"the word embeddings": embeddings, **trained_parameters(encoder)}, encoding)
    together = encode(encoder.eval()).mean
    assert torch.equal(encode(encoder, ROWS[2:3]).mean[0], together[2]), "it depends on the batch"
    copy = restored(encoder, problem.shape, EMBEDDING_SIZE)
    assert torch.equal(encode(copy).mean, together), "it changes when it is saved"


def _word_encoder(encoder: kinds.WordEncoder, problem: Problem) -> None:
    prepare_part(encoder, problem)
    vectors = torch.randn(6, EMBEDDING_SIZE, requires_grad=True)
    assert_gradients_reach({"its input": vectors, **trained_parameters(encoder)}, [encoder(vectors)])
    together = encoder.eval()(vectors)
    assert_shape("its logits", together, (6, 3), "U x K")
    assert_close(encoder(vectors[2:3])[0], together[2], msg="it depends on the batch")
    copy = restored(encoder, problem.shape, EMBEDDING_SIZE)
    assert torch.equal(copy(vectors), together), "it changes when it is saved"


def _decoder(decoder: kinds.Decoder, problem: Problem) -> None:
    prepare_part(decoder, problem)
    assert_shape("log beta", decoder(), problem.shape, "V x K")
    assert_shape("its word scores", decoder.word_scores(), problem.shape, "V x K")
    assert_distributions(decoder().exp(), 0, "exp(log beta)")
    assert_gradients_reach(trained_parameters(decoder), [decoder()])
    every_word = torch.ones(2, problem.shape.words).nonzero()
    counts = SparseMatrix.from_entries(
        every_word[:, 0], every_word[:, 1], torch.ones(len(every_word)), (2, problem.shape.words)
    )
    assert_distributions(
        decoder.eval().likelihoods(torch.randn(2, 3).softmax(1), counts).view(2, -1), 1, "its likelihoods"
    )

    wanted, others = torch.randn(problem.shape).softmax(0), ~problem.seeds.any(1)
    decoder.start_at(wanted)
    assert_close(
        decoder()[others].log_softmax(0),
        wanted[others].log().log_softmax(0),
        atol=0.5,
        rtol=0,
        msg="start_at does not bring it near the given distributions",
    )
    assert torch.equal(restored(decoder, problem.shape, EMBEDDING_SIZE)(), decoder()), (
        "it changes when it is saved"
    )


def _posterior(posterior: kinds.Posterior, problem: Problem) -> None:
    prepare_part(posterior, problem)
    for spread in (1, 200):
        shapes = (4, 3), problem.shape, problem.shape
        logs = [(spread * torch.randn(shape)).log_softmax(1).requires_grad_() for shape in shapes]
        reconstruction, divergence = posterior(batch_of(problem), *logs)
        for what, loss, lowest in (
            ("the reconstruction", reconstruction, 0),
            ("the divergence", divergence, -1e-3),
        ):
            assert_shape(what, loss, (4,), "one number a document")
            assert (loss >= lowest).all(), f"{what} is negative or NaN where logits spread by {spread}"
        named = dict(zip(("log_theta", "log_phi", "log_beta"), logs, strict=True))
        assert_gradients_reach(named, [reconstruction, divergence])
        alone = posterior(batch_of(problem, ROWS[2:3]), logs[0][2:3], *logs[1:])
        assert_close(
            torch.cat(alone), torch.stack([reconstruction[2], divergence[2]]), msg="it depends on the batch"
        )
        assert_distributions(posterior.assign(logs[0], logs[1][:4]), 1, "what `assign` gives")


CONTRACTS: Contracts = {
    "encoder": (kinds.DocumentEncoder, _encoder),
    "word_encoder": (kinds.WordEncoder, _word_encoder),
    "decoder": (kinds.Decoder, _decoder),
    "posterior": (kinds.Posterior, _posterior),
}
