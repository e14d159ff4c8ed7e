"""What every component of a kind must do. Registering a class is what gets it tested."""

import json

import pytest
import torch
from torch.testing import assert_close

from seedtopic.core import kinds
from seedtopic.core.step import Step
from seedtopic.registry import entries, from_spec, lookup, to_spec
from support import as_dense, each, instantiate

EMBEDDING_SIZE = 8
ROWS = torch.tensor([5, 0, 17, 3])
BASES = {
    "model": kinds.Model,
    "encoder": kinds.DocumentEncoder,
    "word_encoder": kinds.WordEncoder,
    "decoder": kinds.Decoder,
    "posterior": kinds.Posterior,
    "supervision": kinds.Supervision,
    "regularizer": kinds.Regularizer,
    "augmentation": kinds.Augmentation,
    "ranking": kinds.Ranking,
    "settings": object,
}


def prepared(entry, problem):
    part = instantiate(entry)
    part.allocate(problem.shape, EMBEDDING_SIZE)
    part.prepare(problem)
    return part


def restored(part, *sizes):
    copy = from_spec(json.loads(json.dumps(to_spec(part))))
    copy.allocate(*sizes)
    copy.load_state_dict(part.state_dict())
    return copy.eval()


def assert_gradients_reach(inputs, outputs):
    loss = sum((output * torch.randn_like(output)).sum() for output in outputs)
    for gradient in torch.autograd.grad(loss, list(inputs)):
        assert gradient.isfinite().all()
        assert gradient.any()


def assert_distributions(values, dim):
    assert (values >= 0).all()
    assert_close(values.sum(dim), torch.ones_like(values.sum(dim)))


def assert_loss_source(source, problem):
    model = instantiate(lookup("NeuralModel"))
    model.allocate(problem.shape)
    model.prepare(problem)
    source.prepare(problem)
    losses = source(Step(model, ROWS, problem.corpus.counts.take(ROWS)))
    assert losses
    assert all(loss.shape == () and loss >= 0 for loss in losses.values())
    sum(losses.values()).backward()
    gradients = [p.grad for p in model.parameters() if p.grad is not None]
    assert all(gradient.isfinite().all() for gradient in gradients)
    assert any(gradient.any() for gradient in gradients)
    assert not list(source.parameters())


@pytest.mark.parametrize(**each(None))
def test_every_component_has_its_base_class_and_own_summary(entry):
    assert issubclass(entry.cls, BASES[entry.kind])
    assert [other.summary for other in entries()].count(entry.summary) == 1


@pytest.mark.parametrize(**each("encoder"))
def test_encoder(entry, problem):
    encoder, counts = prepared(entry, problem), problem.corpus.counts.take(ROWS)
    embeddings = torch.randn(problem.shape.words, EMBEDDING_SIZE, requires_grad=True)
    encoding = encoder(counts, embeddings)
    assert [tuple(part.shape) for part in encoding] == [(4, 3), (4, 3), (4, EMBEDDING_SIZE)]
    assert_gradients_reach([embeddings, *encoder.parameters()], encoding)

    together = encoder.eval()(counts, embeddings).mean
    assert torch.equal(encoder(counts.take(torch.tensor([2])), embeddings).mean[0], together[2])
    assert torch.equal(restored(encoder, problem.shape, EMBEDDING_SIZE)(counts, embeddings).mean, together)


@pytest.mark.parametrize(**each("word_encoder"))
def test_word_encoder(entry, problem):
    encoder, vectors = prepared(entry, problem), torch.randn(6, EMBEDDING_SIZE, requires_grad=True)
    assert_gradients_reach([vectors, *encoder.parameters()], [encoder(vectors)])
    together = encoder.eval()(vectors)
    assert together.shape == (6, 3)
    assert_close(encoder(vectors[2:3])[0], together[2])
    assert torch.equal(restored(encoder, problem.shape, EMBEDDING_SIZE)(vectors), together)


@pytest.mark.parametrize(**each("decoder"))
def test_decoder(entry, problem):
    decoder = prepared(entry, problem)
    assert decoder().shape == problem.shape
    assert_distributions(decoder().exp(), 0)
    assert_gradients_reach(decoder.parameters(), [decoder()])

    wanted = torch.randn(problem.shape).softmax(0)
    decoder.start_at(wanted)
    others = ~problem.seeds.any(1)
    assert_close(decoder()[others].log_softmax(0), wanted[others].log().log_softmax(0))
    assert torch.equal(restored(decoder, problem.shape, EMBEDDING_SIZE)(), decoder())


@pytest.mark.parametrize("spread", [1, 200])
@pytest.mark.parametrize(**each("posterior"))
def test_posterior(entry, spread, problem):
    posterior, counts = prepared(entry, problem), problem.corpus.counts.take(ROWS)
    shapes = (4, 3), problem.shape, problem.shape
    logs = [(spread * torch.randn(shape)).log_softmax(1).requires_grad_() for shape in shapes]
    reconstruction, divergence = posterior(counts, *logs)
    assert reconstruction.shape == divergence.shape == (4,)
    assert (reconstruction >= 0).all()
    assert (divergence >= -1e-3).all()
    assert_gradients_reach(logs, [reconstruction, divergence])
    alone = posterior(counts.take(torch.tensor([2])), logs[0][2:3], *logs[1:])
    assert_close(torch.cat(alone), torch.stack([reconstruction[2], divergence[2]]))


@pytest.mark.parametrize(**each("supervision"))
def test_supervision(entry, problem):
    source = instantiate(entry)
    assert_loss_source(source, problem)
    for targets, rows in ((source.targets.documents, 60), (source.targets.words, problem.shape.words)):
        if targets is not None:
            assert targets.shape == (rows, 3)
            assert_distributions(targets[targets.any(1)], 1)
    if source.targets.scorer:
        assert_close(source.targets.scorer(problem.corpus.counts).softmax(1), source.targets.documents)


@pytest.mark.parametrize(**each("regularizer"))
def test_regularizer(entry, problem):
    assert_loss_source(instantiate(entry), problem)


@pytest.mark.parametrize(**each("augmentation"))
def test_augmentation(entry, problem):
    augmentation, counts = instantiate(entry), problem.corpus.counts
    augmentation.prepare(problem)
    original = as_dense(counts)
    copies = []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        copies.append(augmentation(counts))
    assert (copies[0].values >= 1).all()
    assert len(copies[0].values) == as_dense(copies[0]).count_nonzero()
    assert copies[0].shape == counts.shape
    assert torch.equal(as_dense(copies[0]), as_dense(copies[1]))
    assert not torch.equal(as_dense(copies[0]), as_dense(copies[2]))
    assert torch.equal(as_dense(counts), original)


@pytest.mark.parametrize(**each("ranking"))
def test_ranking(entry, problem):
    topic_words = torch.randn(problem.shape).softmax(0)
    scores = instantiate(entry)(topic_words, problem.corpus)
    assert scores.shape == problem.shape
    assert scores.isfinite().all()
    assert torch.equal(scores.argmax(1), topic_words.argmax(1))


@pytest.mark.parametrize(**each("model"))
def test_model(entry, problem):
    model, counts = instantiate(entry), problem.corpus.counts
    model.allocate(problem.shape)
    history = model.fit(problem)
    assert all(torch.tensor(values).isfinite().all() for values in history.values())
    proportions = model.eval().proportions(counts)
    assert proportions.shape == (60, 3)
    assert_distributions(proportions[proportions.any(1)], 1)
    assert_distributions(model.topic_words(), 0)
    assert torch.equal(model.proportions(counts.take(ROWS)), proportions[ROWS])

    copy = restored(model, problem.shape)
    assert torch.equal(copy.proportions(counts), proportions)
    assert torch.equal(copy.topic_words(), model.topic_words())
