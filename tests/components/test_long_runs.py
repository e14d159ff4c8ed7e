"""Validation, early stopping and checkpoints."""

import pytest
import torch
from numpy.testing import assert_array_equal

from seedtopic import SeededTopicModel, SeedTopicError, SeedTopicWarning
from seedtopic.components.trainer import Term, Trainer
from seedtopic.core.monitor import Monitor, Score
from seedtopic.experiments.checkpoint_files import CheckpointFile
from support import QUICK, SEEDS, SMALL_PAPER, estimator_for, planted

TEXTS, LABELS = planted(100)
DEV, DEV_LABELS = planted(30, seed=1)
SHORT = ["Trainer.steps = 12", "Trainer.batch_size = 32", "Trainer.checkpoint_seconds = 0"]


def paper(*bindings):
    return SeededTopicModel(SEEDS, config="paper", bindings=[*SMALL_PAPER, *SHORT, *bindings])


def test_validation_measures_the_model_and_does_not_disturb_it():
    model = paper("Trainer.validate_every = 5").fit(TEXTS, dev=DEV)
    assert model.history_ == paper().fit(TEXTS).history_
    assert list(model.validation_) == [5, 10, 12]
    assert model.validation_[12] == model.evaluate(DEV, metrics="Perplexity")["perplexity"]


@pytest.mark.parametrize(("higher_is_better", "best", "last"), [(True, 3, 5), (False, 2, 4)])
def test_early_stopping_keeps_the_best_step(problem, higher_is_better, best, last):
    layer, scores, weights = torch.nn.Linear(1, 1), [2, 1, 5, 4, 5, 9], []

    def validate(name):
        weights.append(layer.weight.item())
        return Score(scores[len(weights) - 1], higher_is_better)

    history = Trainer(steps=6, validate_every=1, patience=2).train(
        layer,
        lambda *_: {"loss": Term(layer.weight.sum(), 1.0)},
        problem.corpus,
        monitor=Monitor(validate=validate),
    )
    assert (len(history["loss"]), len(set(weights))) == (last, last)
    assert layer.weight.item() == weights[best - 1]


@pytest.mark.parametrize(
    ("score", "dev", "message"),
    [("npmi", None, "needs documents"), ("f1_macro", DEV, "need their labels"), ("npm", DEV, "mean 'npmi'")],
)
def test_validation_says_what_it_lacks(score, dev, message):
    with pytest.raises(SeedTopicError, match=message):
        paper(f"Trainer.validate_on = {score!r}").fit(TEXTS, dev=dev)


@pytest.fixture
def saves(monkeypatch):
    """Kills the first fit after its sixth checkpoint, in the middle of an epoch."""
    count, save = [], CheckpointFile.save

    def save_and_die(*arguments):
        save(*arguments)
        count.append(1)
        if len(count) == 6:
            raise KeyboardInterrupt

    monkeypatch.setattr(CheckpointFile, "save", save_and_die)
    return count


@pytest.mark.parametrize(
    ("config", "bindings"),
    [
        ("default", []),
        ("prodlda", []),
        ("keyetm", []),
        ("linked", ["Trainer.optimizer = @Sgd()", "Trainer.learning_rate = 1e-4"]),
        ("paper", ["Trainer.validate_on = 'f1_macro'", "Trainer.validate_every = 2", "Trainer.patience = 4"]),
    ],
)
def test_a_killed_fit_resumes_to_the_same_result(saves, tmp_path, config, bindings):
    model, inputs = estimator_for(config, bindings=[*QUICK.get(config, ()), *SHORT, *bindings])
    texts, inputs = planted()[0], inputs | {"dev": DEV, "dev_labels": DEV_LABELS}
    model.fit(texts, **inputs)
    history, validation, answers = model.history_, model.validation_, model.transform(DEV)
    with pytest.raises(KeyboardInterrupt):
        model.fit(texts, checkpoints=tmp_path / "saved", **inputs)
    model.fit(texts, checkpoints=tmp_path / "saved", **inputs)
    assert len(saves) == len(history["reconstruction"]) - 1
    assert (model.history_, model.validation_) == (history, validation)
    assert_array_equal(model.transform(DEV), answers)
    assert not (tmp_path / "saved").exists()


@pytest.mark.parametrize("change", ["texts", "binding", "damage"])
def test_a_checkpoint_serves_only_its_own_fit(saves, tmp_path, change):
    with pytest.raises(KeyboardInterrupt):
        paper().fit(TEXTS, checkpoints=tmp_path)
    if change == "damage":
        [file] = tmp_path.glob("*/checkpoint.bin")
        file.write_bytes(file.read_bytes()[:-1] + b"?")
    model = paper(*["Consistency.weight = 1.0"] * (change == "binding"))
    model.fit(TEXTS[::-1] if change == "texts" else TEXTS, checkpoints=tmp_path)
    assert len(saves) == 6 + 11


class Queue(torch.nn.Module):
    def __init__(self, is_buffer):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(()))
        if is_buffer:
            self.register_buffer("seen", torch.zeros(0))
        else:
            self.seen = torch.zeros(0)

    def forward(self, *_):
        self.seen = torch.cat([self.seen, torch.rand(1)])
        return {"loss": Term(self.weight * self.seen.sum(), 1.0)}


def test_state_resumes_from_a_buffer_and_is_never_silently_lost(problem):
    def train(model, **monitor):
        trainer = Trainer(steps=4, checkpoint_seconds=0)
        return trainer.train(model, model, problem.corpus, monitor=Monitor(**monitor))

    saved = []
    with pytest.warns(SeedTopicWarning, match="'Queue.seen' changes as it trains"):
        train(Queue(False), on_checkpoint=saved.append)
    assert not saved
    assert train(Queue(True), on_checkpoint=saved.append) == train(Queue(True), checkpoint=saved[1])


def test_curves_arrive_during_training_and_each_point_once():
    parts = []
    model = paper("Trainer.steps = 501", "Trainer.validate_every = 250").fit(
        TEXTS, dev=DEV, on_curves=parts.append
    )
    points = [point for part in parts for point in part["loss/divergence"]]
    assert len(parts) >= 10
    assert points == [(step, model.history_["divergence"][step - 1]) for step in range(1, 501, 3)]
    assert [step for part in parts for step, _ in part.get("validation/perplexity", ())] == [250, 500]
