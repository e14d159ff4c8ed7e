"""Contracts for whole models, and for what ranks, measures and configures them."""

import numpy as np
import torch
from torch.testing import assert_close

from seedtopic.components.tallies import proportions_of
from seedtopic.core import kinds
from seedtopic.core.problem import Problem
from seedtopic.estimator import SeededTopicModel
from seedtopic.evaluation.evidence import Metric
from seedtopic.registry import from_spec, lookup, to_spec
from seedtopic.testing.checks import Contracts, assert_distributions, assert_shape, restored
from seedtopic.testing.samples import ROWS, SEEDS, batch_of, inputs_for, sample_texts


def check_model(model: kinds.Model, problem: Problem) -> None:
    model.allocate(problem.shape)
    history = model.fit(problem)
    assert all(np.isfinite(losses).all() for losses in history.values()), (
        "a loss in its history is not finite"
    )
    with torch.no_grad():
        proportions = proportions_of(model.eval(), problem.corpus)
        assert_shape("its proportions", proportions, (60, 3), "B x K")
        assert_distributions(proportions[proportions.any(1)], 1, "its proportions")
        batch, inputs = batch_of(problem), inputs_for(model, problem)
        assert torch.equal(model.proportions(batch, **inputs), proportions[ROWS]), "it depends on the batch"
        from_logits = model.logits(batch, **inputs).softmax(1).nan_to_num()
        assert_close(from_logits, proportions[ROWS], msg="its logits and its proportions disagree")
        assert_shape("its word scores", model.word_scores(), problem.shape, "V x K")
        if (topic_words := model.topic_words()) is not None:
            assert_distributions(topic_words, 0, "its topic_words")
        copy = restored(model, problem.shape)
        assert torch.equal(proportions_of(copy, problem.corpus), proportions), "it changes when it is saved"
        assert torch.equal(copy.word_scores(), model.word_scores()), "it changes when it is saved"


def _ranking(ranking: kinds.Ranking, problem: Problem) -> None:
    model = lookup("SupervisionOnly").cls()
    model.allocate(problem.shape)
    model.fit(problem)
    scores = ranking(model.eval(), problem.corpus)
    assert_shape("its scores", scores, problem.shape, "V x K")
    assert scores.isfinite().all(), "a score is not finite"
    assert [problem.words[word][:-1] for word in scores.argmax(0)] == list(SEEDS), (
        "a topic's best word is not of its theme"
    )


def _metric(metric: Metric, problem: Problem) -> None:
    texts, labels = sample_texts(), list(SEEDS) * 20
    model = SeededTopicModel(SEEDS, config="seed-em", unseeded=0, device="cpu", track=False).fit(texts)
    evidence = model.evidence(texts, labels, links=[(0, 3), (1, 4)])
    with torch.no_grad():
        scores = metric(evidence)
        assert scores, "it returns no score"
        assert all(type(score) is float and np.isfinite(score) for score in scores.values()), (
            "a score is not a finite Python float"
        )
        assert not metric.scores or set(scores) == set(metric.scores), (
            "`scores` does not list the names that it gives"
        )
        assert metric(evidence) == scores, "it is not repeatable"
        without_words = metric(model.evidence(["", "unheard"])).values()
        assert all(score is None or np.isfinite(score) for score in without_words), (
            "it must give None, and not NaN, where there is nothing to measure"
        )


def _settings(settings: object, problem: Problem) -> None:
    spec = to_spec(settings)
    assert to_spec(from_spec(spec)) == spec, "it changes when it is saved"


CONTRACTS: Contracts = {
    "model": (kinds.Model, check_model),
    "ranking": (kinds.Ranking, _ranking),
    "metric": (Metric, _metric),
    "settings": (object, _settings),
}
