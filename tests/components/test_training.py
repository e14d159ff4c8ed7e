import pytest
import torch

from seedtopic import SeededTopicModel, SeedTopicError
from seedtopic.components.loop import batches
from seedtopic.components.optimizers.adam import Adam
from seedtopic.components.optimizers.sgd import Sgd
from seedtopic.components.schedules.ramps import LinearRamp
from seedtopic.components.trainer import Term, Trainer
from support import QUICK, SEEDS, planted


def train(problem, objective, **settings):
    layer = torch.nn.Linear(1, 1)
    return Trainer(**settings).train(layer, lambda *batch: objective(layer, *batch), problem.corpus)


def test_each_epoch_visits_every_document_once(problem):
    seen = []

    def objective(layer, rows, counts, progress):
        seen.append((rows, progress))
        return {"loss": Term(layer.weight.square().sum(), 1.0)}

    history = train(problem, objective, epochs=2, batch_size=59)
    assert [(len(rows), progress) for rows, progress in seen] == [(59, 0.25), (1, 0.5), (59, 0.75), (1, 1.0)]
    assert sorted(torch.cat([rows for rows, _ in seen[:2]]).tolist()) == list(range(60))
    assert history["loss"][-1] < history["loss"][0]


def test_epochs_become_steps():
    trainer = Trainer(epochs=2, batch_size=10)
    assert [trainer.count_steps(documents) for documents in (1, 101, 10_000)] == [2, 22, 2000]
    assert [Trainer(epochs=1, fewest_steps=3, most_steps=9).count_steps(n) for n in (1, 320, 10_000)] == [
        3,
        5,
        9,
    ]
    assert Trainer(steps=5).count_steps(10_000) == 5


def test_a_non_finite_term_stops_training_and_is_named(problem):
    def objective(layer, rows, counts, progress):
        return {
            "sound": Term(layer.weight.sum(), 1.0),
            "faulty": Term(torch.tensor(0.25 - progress).log(), 1.0),
        }

    with pytest.raises(SeedTopicError, match="step 3: the loss term 'faulty' is not finite"):
        train(problem, objective, epochs=10)


def test_a_non_finite_gradient_in_the_last_step_is_caught(problem):
    with pytest.raises(SeedTopicError, match="'weight' non-finite"):
        train(problem, lambda layer, *_: {"root": Term((layer.weight * 0).sqrt().sum(), 1.0)}, epochs=1)


def test_a_rate_for_an_unknown_part_is_refused(problem):
    with pytest.raises(SeedTopicError, match="'wieght'; the parts are 'weight', 'bias'"):
        train(problem, None, learning_rates={"wieght": 0.1})


@pytest.mark.parametrize("config", ["default", "paper"])
def test_a_last_batch_of_one(config):
    texts, labels = planted(65)
    model = SeededTopicModel(
        SEEDS, config=config, unseeded=0, bindings=[*QUICK["paper"], "Trainer.batch_size=64"]
    )
    assert (model.fit_predict(texts) == labels).mean() > 0.9


def test_the_network_explains_new_words_better_than_its_starting_point():
    texts, new = planted(600)[0], planted(600, seed=1)[0]
    blunt = ["RefinedTargets.sharpness = 0.3", "RefinedTargets.weight = 1.0"]
    trained, start = (
        SeededTopicModel(SEEDS, unseeded=0, bindings=[*blunt, *rates])
        .fit(texts)
        .evaluate(new, metrics="Perplexity")
        for rates in ([], ["Trainer.learning_rate = 1e-12", "Trainer.learning_rates = None"])
    )
    assert trained["perplexity"] < 0.95 * start["perplexity"]


@pytest.mark.parametrize(
    ("ours", "theirs", "settings"),
    [
        (Adam(0.8, 0.9, 0.1, decoupled=True), torch.optim.AdamW, {"betas": (0.8, 0.9), "weight_decay": 0.1}),
        (Sgd(0.5, 0.1), torch.optim.SGD, {"momentum": 0.5, "weight_decay": 0.1}),
    ],
)
def test_a_run_matches_torchs_own_optimizer_and_schedule(problem, ours, theirs, settings):
    torch.manual_seed(1)
    history = train(
        problem,
        lambda layer, *_: {"loss": Term((layer.weight - 3).square().sum(), 1.0)},
        **{"steps": 4, "learning_rate": 0.2, "optimizer": ours, "schedule": LinearRamp()},
    )
    torch.manual_seed(1)
    weight, expected = torch.nn.Linear(1, 1).weight, []
    optimizer = theirs([weight], **settings)
    for rate in (0.2, 0.15, 0.1, 0.05):
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        (loss := (weight - 3).square().sum()).backward()
        optimizer.step()
        expected.append(loss.item())
    assert history["loss"] == pytest.approx(expected)


@pytest.mark.parametrize("entries_at_once", [1, 200, 10**6])
def test_each_epoch_sees_each_document_once_with_its_own_counts(problem, monkeypatch, entries_at_once):
    monkeypatch.setattr(batches, "_ENTRIES_AT_ONCE", entries_at_once)
    source, cells = batches.Batches(problem.corpus, 7), problem.corpus.counts.dense()
    for epoch in range(2):
        taken = [source.at(9 * epoch + step) for step in range(9)]
        assert sorted(torch.cat([rows for rows, _ in taken]).tolist()) == list(range(60))
        assert all(torch.equal(counts.dense(), cells[rows]) for rows, counts in taken)
