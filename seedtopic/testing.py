"""The contract of each kind of component. Run it on your own with `check_component`."""

import inspect
import json
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.testing import assert_close

from seedtopic.components.models.neural import NeuralModel
from seedtopic.components.tallies import proportions_of
from seedtopic.core import kinds
from seedtopic.core.corpus import Corpus
from seedtopic.core.problem import Problem
from seedtopic.core.runtime import repeatable
from seedtopic.core.seeds import Seeds
from seedtopic.core.sparse import SparseMatrix
from seedtopic.core.text.counting import count_words
from seedtopic.core.text.inputs import Input
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.vocabulary import Vocabulary
from seedtopic.estimator import SeededTopicModel
from seedtopic.evaluation.evidence import Metric
from seedtopic.registry import Entry, entries, from_spec, lookup, to_spec

_CPU = torch.device("cpu")
_EMBEDDING_SIZE = 8
_ROWS = [5, 0, 17, 3]
_SEEDS = {theme: [f"{theme}0", f"{theme}1"] for theme in ("red", "green", "blue")}


def check_component(name: str, **arguments: Any) -> None:
    """Raise AssertionError unless the registered component keeps the contract of its kind.

    It is built with `arguments` and its defaults. A required component is the first of its kind.
    """
    entry = lookup(name)
    base, contract = _CONTRACTS[entry.kind]
    assert issubclass(entry.cls, base), f"a {entry.kind} must subclass {base.__name__}"
    assert entry.summary, "the first line of its docstring must say what it is"
    with repeatable(0, _CPU):
        contract(instantiate(entry, **arguments), sample_problem())


def instantiate(entry: Entry, **arguments: Any) -> Any:
    for parameter in entry.parameters:
        if parameter.default is inspect.Parameter.empty and parameter.name not in arguments:
            kind = parameter.annotation
            fitting = [other for other in entries() if isinstance(kind, type) and issubclass(other.cls, kind)]
            assert fitting, f"give a value for {parameter.name}"
            arguments[parameter.name] = instantiate(fitting[0])
    return entry.cls(**arguments)


def sample_texts() -> list[str]:
    """Sixty generated documents. They take three themes in turn, and share some words."""
    random = np.random.default_rng(0)
    stems = ([theme] * 6 + ["any"] * 3 for theme in list(_SEEDS) * 20)
    return [" ".join(f"{stem}{random.integers(10)}" for stem in document) for document in stems]


def sample_problem() -> Problem:
    """`sample_texts` with seeds, and with every input that a component can ask for."""
    texts = sample_texts()
    counts = count_words(Input.of(texts), TextRules())
    vocabulary = Vocabulary(counts.words)
    corpus = Corpus(SparseMatrix.from_scipy(counts.matrix), texts)
    return Problem.of(
        corpus,
        torch.from_numpy(Seeds.parse(_SEEDS).weights(vocabulary)),
        links=torch.tensor([[row, row + 3] for row in range(len(texts) - 3)]),
        must_links=torch.from_numpy(vocabulary.find_all(["red2", "red3", "blue2", "blue3"]))
        .long()
        .view(2, 2),
        word_vectors=corpus.tfidf.dense().T,
        words=vocabulary.words,
        sequences=lambda: vocabulary.sequences(counts),
    )


def _batch(problem: Problem, rows: list[int] = _ROWS) -> SparseMatrix:
    return problem.corpus.counts.take(torch.tensor(rows))


def _inputs(component: kinds.Component, problem: Problem, rows: Iterable[int] = _ROWS) -> dict[str, Any]:
    return component.used_among(texts=problem.corpus.texts_at(torch.tensor(list(rows))))


def _prepare(part: Any, problem: Problem) -> None:
    part.allocate(problem.shape, _EMBEDDING_SIZE)
    with torch.no_grad():
        part.prepare(problem)


def _restored(part: Any, *sizes: Any) -> Any:
    copy = from_spec(json.loads(json.dumps(to_spec(part))))
    copy.allocate(*sizes)
    copy.load_state_dict(part.state_dict())
    return copy.eval()


def _assert_gradients_reach(inputs: Iterable[Tensor], outputs: Iterable[Tensor]) -> None:
    loss = torch.stack([(output * torch.randn_like(output)).sum() for output in outputs]).sum()
    for gradient in torch.autograd.grad(loss, list(inputs), allow_unused=True):
        assert gradient is not None, "a parameter or an input has no effect"
        assert gradient.to_dense().isfinite().all(), "a gradient is not finite"
        assert gradient.to_dense().any(), "a gradient is 0 everywhere"


def _assert_distributions(values: Tensor, dim: int) -> None:
    assert (values >= 0).all(), "a probability is negative"
    assert_close(values.sum(dim), torch.ones_like(values.sum(dim)))


def _encoder(encoder: kinds.DocumentEncoder, problem: Problem) -> None:
    _prepare(encoder, problem)
    embeddings = torch.randn(problem.shape.words, _EMBEDDING_SIZE, requires_grad=True)

    def encode(encoder: kinds.DocumentEncoder, rows: list[int] = _ROWS) -> kinds.Encoding:
        return encoder(_batch(problem, rows), embeddings, **_inputs(encoder, problem, rows))

    encoding = encode(encoder)
    assert [tuple(part.shape) for part in encoding] == [(4, 3), (4, 3), (4, _EMBEDDING_SIZE)]
    _assert_gradients_reach([embeddings, *encoder.parameters()], encoding)
    together = encode(encoder.eval()).mean
    assert torch.equal(encode(encoder, _ROWS[2:3]).mean[0], together[2]), "it depends on the batch"
    copy = _restored(encoder, problem.shape, _EMBEDDING_SIZE)
    assert torch.equal(encode(copy).mean, together), "it changes when it is saved"


def _word_encoder(encoder: kinds.WordEncoder, problem: Problem) -> None:
    _prepare(encoder, problem)
    vectors = torch.randn(6, _EMBEDDING_SIZE, requires_grad=True)
    _assert_gradients_reach([vectors, *encoder.parameters()], [encoder(vectors)])
    together = encoder.eval()(vectors)
    assert together.shape == (6, 3)
    assert_close(encoder(vectors[2:3])[0], together[2])
    assert torch.equal(_restored(encoder, problem.shape, _EMBEDDING_SIZE)(vectors), together)


def _decoder(decoder: kinds.Decoder, problem: Problem) -> None:
    _prepare(decoder, problem)
    assert decoder().shape == decoder.word_scores().shape == problem.seeds.shape
    _assert_distributions(decoder().exp(), 0)
    _assert_gradients_reach(decoder.parameters(), [decoder()])
    every_word = torch.ones(2, problem.shape.words).nonzero()
    counts = SparseMatrix.from_entries(
        every_word[:, 0], every_word[:, 1], torch.ones(len(every_word)), (2, problem.shape.words)
    )
    _assert_distributions(decoder.eval().likelihoods(torch.randn(2, 3).softmax(1), counts).view(2, -1), 1)

    wanted, others = torch.randn(problem.shape).softmax(0), ~problem.seeds.any(1)
    decoder.start_at(wanted)
    assert_close(decoder()[others].log_softmax(0), wanted[others].log().log_softmax(0), atol=0.5, rtol=0)
    assert torch.equal(_restored(decoder, problem.shape, _EMBEDDING_SIZE)(), decoder())


def _posterior(posterior: kinds.Posterior, problem: Problem) -> None:
    _prepare(posterior, problem)
    for spread in (1, 200):
        shapes = (4, 3), problem.shape, problem.shape
        logs = [(spread * torch.randn(shape)).log_softmax(1).requires_grad_() for shape in shapes]
        reconstruction, divergence = posterior(_batch(problem), *logs)
        assert reconstruction.shape == divergence.shape == (4,)
        assert (reconstruction >= 0).all()
        assert (divergence >= -1e-3).all()
        _assert_gradients_reach(logs, [reconstruction, divergence])
        alone = posterior(_batch(problem, _ROWS[2:3]), logs[0][2:3], *logs[1:])
        assert_close(torch.cat(alone), torch.stack([reconstruction[2], divergence[2]]))
        _assert_distributions(posterior.assign(logs[0], logs[1][:4]), 1)


def _loss_source(source: kinds.LossSource, problem: Problem) -> None:
    parts = ("MeanEmbeddings", "AdditiveSeedDecoder", "FeedForwardWords", "ContextPosterior")
    model = NeuralModel(*(lookup(name).cls() for name in parts))
    model.allocate(problem.shape)
    model.prepare(problem)
    source.prepare(problem)
    source.attach(model)
    losses = source(model.step(torch.tensor(_ROWS), _batch(problem)))
    assert losses, "it returns no loss"
    assert all(loss.shape == () and loss.isfinite() for loss in losses.values()), (
        "a loss is not one finite number"
    )
    total = torch.stack(list(losses.values())).sum()
    assert total.requires_grad, "no gradient reaches the model"
    total.backward()
    gradients = [parameter.grad.to_dense() for parameter in model.parameters() if parameter.grad is not None]
    assert all(gradient.isfinite().all() for gradient in gradients), "a gradient is not finite"
    assert any(gradient.any() for gradient in gradients), "no gradient reaches the model"
    assert not list(source.parameters()), "a loss source's parameters would not be trained"


def _supervision(source: kinds.Supervision, problem: Problem) -> None:
    _loss_source(source, problem)
    targets = source.targets
    for table, rows in ((targets.documents, len(problem.corpus)), (targets.words, problem.shape.words)):
        if table is not None:
            assert table.shape == (rows, 3)
            _assert_distributions(table[table.any(1)], 1)
    if targets.scorer:
        assert_close(targets.scorer(problem.corpus.counts).softmax(1), targets.documents)


def _themes(problem: Problem) -> Tensor:
    return torch.arange(len(problem.corpus)) % len(_SEEDS)


def _refinement(refinement: kinds.Refinement, problem: Problem) -> None:
    strengths = lookup("RefinedTargets").cls().strengths
    logits, votes = refinement(problem, strengths)
    assert (logits.shape, votes.shape) == ((60, 3), problem.shape), (
        "it must give D x K logits and V x K votes"
    )
    assert logits.isfinite().all() & votes.isfinite().all(), "a logit or a vote is not finite"
    assert (logits.argmax(1) == _themes(problem)).float().mean() > 0.9, "it does not find plain themes"
    swayed = refinement(problem, strengths, [lambda beliefs: torch.tensor([1e3, 0, 0]).expand_as(beliefs)])
    assert not swayed.logits.argmax(1).any(), "it ignores its views"


def _view(view: kinds.View, problem: Problem) -> None:
    themes = torch.eye(3)[_themes(problem)]
    view.prepare(problem, kinds.Vectors(themes + 0.1 * torch.randn(60, 3), torch.eye(3)))
    for scores in (view(themes), view.revise(themes, themes)):
        assert scores.shape == (60, 3), "it must give D x K scores"
        assert torch.equal(scores.argmax(1), _themes(problem)), "it contradicts plain vectors and beliefs"


def _scorer(scorer: kinds.Scorer, problem: Problem) -> None:
    themes = torch.eye(3)[_themes(problem)]
    votes = problem.corpus.tfidf.T @ (themes - 1 / 3)
    scorer.allocate(problem.shape)
    scorer.fit(problem, kinds.Refined(5 * themes, votes), torch.ones(60, dtype=torch.bool), 1.0)
    scorer.calibration.fit(problem, 1.0)
    logits = scorer.eval()(problem.corpus.counts)
    assert torch.equal(logits.argmax(1), _themes(problem)), "it does not learn plain themes"
    assert torch.equal(scorer(_batch(problem)), logits[_ROWS]), "it depends on the batch"
    assert torch.equal(_restored(scorer, problem.shape)(problem.corpus.counts), logits), (
        "it changes when it is saved"
    )


def _calibration(calibration: kinds.Calibration, problem: Problem) -> None:
    scores, confidences = torch.cat([torch.randn(8, 3) / 4, torch.zeros(1, 3)]), []
    for sharpness in (1.0, 2.0):
        calibration.allocate(problem.shape)
        calibration.fit(problem, sharpness)
        logits = calibration(scores)
        confidences.append(logits.softmax(1).amax(1).mean())
    assert logits.isfinite().all(), "a logit is not finite"
    assert torch.equal(logits[:-1].argsort(1), scores[:-1].argsort(1)), "it changes the order of the topics"
    assert confidences[0] < confidences[1], "sharpness does not raise the confidence"
    assert torch.equal(calibration(scores[2:3]), logits[2:3]), "it depends on the batch"
    assert torch.equal(_restored(calibration, problem.shape)(scores), logits), "it changes when it is saved"


def _free_topics(free_topics: kinds.FreeTopics, problem: Problem) -> None:
    partial = Problem.of(problem.corpus, problem.seeds[:, :2], words=problem.words)
    for wanted in (1, 2):
        full = free_topics(partial, wanted)
        assert full.shape.topics == 2 + wanted, "it does not add as many topics as were asked for"
        assert torch.equal(full.seeds[:, :2], partial.seeds), "it changes the seeds"
        assert full.free_start[:, 2:].any(0).all(), "a free topic starts from no document"
    alone = Problem.of(problem.corpus, problem.seeds[:, :1], words=problem.words)
    assert free_topics(alone, "auto").shape.topics > 1, "it leaves a single topic without a rival"


def _augmentation(augmentation: kinds.Augmentation, problem: Problem) -> None:
    counts, copies = problem.corpus.counts, []
    augmentation.prepare(problem)
    original = counts.dense()
    for _ in range(2):
        torch.manual_seed(1)
        copies.append(augmentation(counts))
    assert copies[0].shape == counts.shape
    assert (copies[0].values >= 1).all(), "it leaves zeros among the non-zeros"
    assert len(copies[0].values) == copies[0].dense().count_nonzero(), "a cell is there twice"
    assert torch.equal(copies[0].dense(), copies[1].dense()), "it does not follow torch's random state"
    assert not torch.equal(copies[0].dense(), original), "it changes nothing"
    assert torch.equal(counts.dense(), original), "it changes its input"


def _optimizer(optimizer: kinds.Optimizer, problem: Problem) -> None:
    fast, slow = torch.ones(2), torch.ones(2)
    for parameter, rate in ((fast, 0.01), (slow, 0.001)):
        optimizer([parameter], [torch.ones(2)])(rate)
    assert fast[0] < slow[0] < 1, "it does not descend at the given rate"


def _schedule(schedule: kinds.Schedule, problem: Problem) -> None:
    factors = [schedule(progress / 10) for progress in range(11)]
    assert all(0 <= factor < float("inf") for factor in factors)
    assert any(factors)


def _ranking(ranking: kinds.Ranking, problem: Problem) -> None:
    model = lookup("SupervisionOnly").cls()
    model.allocate(problem.shape)
    model.fit(problem)
    scores = ranking(model.eval(), problem.corpus)
    assert scores.shape == problem.shape
    assert scores.isfinite().all()
    assert [problem.words[word][:-1] for word in scores.argmax(0)] == list(_SEEDS)


def _metric(metric: Metric, problem: Problem) -> None:
    texts, labels = sample_texts(), list(_SEEDS) * 20
    model = SeededTopicModel(_SEEDS, config="seed-em", unseeded=0, device="cpu", track=False).fit(texts)
    evidence = model.evidence(texts, labels, links=[(0, 3), (1, 4)])
    with torch.no_grad():
        scores = metric(evidence)
        assert scores, "it returns no score"
        assert all(type(score) is float and np.isfinite(score) for score in scores.values())
        assert metric(evidence) == scores, "it is not repeatable"
        json.dumps(metric(model.evidence(["", "unheard"])), allow_nan=False)


def _model(model: kinds.Model, problem: Problem) -> None:
    model.allocate(problem.shape)
    history = model.fit(problem)
    assert all(np.isfinite(losses).all() for losses in history.values())
    with torch.no_grad():
        proportions = proportions_of(model.eval(), problem.corpus)
        assert proportions.shape == (60, 3)
        _assert_distributions(proportions[proportions.any(1)], 1)
        batch, inputs = _batch(problem), _inputs(model, problem)
        assert torch.equal(model.proportions(batch, **inputs), proportions[_ROWS]), "it depends on the batch"
        from_logits = model.logits(batch, **inputs).softmax(1).nan_to_num()
        assert_close(from_logits, proportions[_ROWS], msg="its logits and its proportions disagree")
        assert model.word_scores().shape == problem.seeds.shape
        if (topic_words := model.topic_words()) is not None:
            _assert_distributions(topic_words, 0)
        copy = _restored(model, problem.shape)
        assert torch.equal(proportions_of(copy, problem.corpus), proportions), "it changes when it is saved"
        assert torch.equal(copy.word_scores(), model.word_scores()), "it changes when it is saved"


def _settings(settings: object, problem: Problem) -> None:
    spec = to_spec(settings)
    assert to_spec(from_spec(spec)) == spec


_CONTRACTS: dict[str, tuple[type, Callable[[Any, Problem], None]]] = {
    "model": (kinds.Model, _model),
    "encoder": (kinds.DocumentEncoder, _encoder),
    "word_encoder": (kinds.WordEncoder, _word_encoder),
    "decoder": (kinds.Decoder, _decoder),
    "posterior": (kinds.Posterior, _posterior),
    "supervision": (kinds.Supervision, _supervision),
    "refinement": (kinds.Refinement, _refinement),
    "view": (kinds.View, _view),
    "scorer": (kinds.Scorer, _scorer),
    "calibration": (kinds.Calibration, _calibration),
    "free_topics": (kinds.FreeTopics, _free_topics),
    "regularizer": (kinds.Regularizer, _loss_source),
    "augmentation": (kinds.Augmentation, _augmentation),
    "optimizer": (kinds.Optimizer, _optimizer),
    "schedule": (kinds.Schedule, _schedule),
    "ranking": (kinds.Ranking, _ranking),
    "metric": (Metric, _metric),
    "settings": (object, _settings),
}
