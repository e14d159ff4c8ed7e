"""Any mix of registered parts either trains, or is refused before training with the reason."""

import math
from itertools import product

import pytest

from seedtopic import SeededTopicModel, SeedTopicError
from seedtopic.components.models.neural import NeuralModel
from seedtopic.components.tallies import proportions_of
from seedtopic.components.trainer import Trainer
from seedtopic.registry import entries
from seedtopic.testing import instantiate, sample_problem
from support import SEEDS, SMALL_PAPER, planted

SMALL = {"hidden_size": 4, "size": 4, "width": 4, "rounds": 2}


def each(kind, optional=False):
    return [*entries(kind), *[None] * optional]


def small(entry, **arguments):
    names = [parameter.name for parameter in entry.parameters] if entry else ()
    return entry and instantiate(entry, **{k: v for k, v in (SMALL | arguments).items() if k in names})


def train(problem, *parts, **settings):
    model = NeuralModel(*parts, embedding_size=4, **{"trainer": Trainer(steps=1)} | settings)
    model.allocate(problem.shape)
    history = model.fit(problem)
    assert all(math.isfinite(losses[-1]) for losses in history.values())
    assert proportions_of(model, problem.corpus).isfinite().all()
    return history


@pytest.mark.parametrize("decoder", each("decoder"), ids=lambda entry: entry.name)
@pytest.mark.parametrize("encoder", each("encoder"), ids=lambda entry: entry.name)
def test_the_whole_product_of_the_kinds(encoder, decoder):
    problem, trained = sample_problem(), 0
    kinds = (
        each(kind, optional=True) for kind in ("word_encoder", "posterior", "supervision", "regularizer")
    )
    for word_encoder, posterior, source, regularizer in product(*kinds):
        parts = list(map(small, (encoder, decoder, word_encoder, posterior)))
        sources = {
            "supervision": [small(source)] * bool(source),
            "regularizers": [small(regularizer)] * bool(regularizer),
        }
        users = [parts[3], *sources["supervision"], *sources["regularizers"]]
        if posterior and not decoder.cls.is_mixture:
            with pytest.raises(SeedTopicError, match="no use for a posterior"):
                NeuralModel(*parts, **sources)
        elif not word_encoder and any(user and user.needs_word_encoder for user in users):
            with pytest.raises(SeedTopicError, match="needs one"):
                NeuralModel(*parts, **sources)
        else:
            trained += len(train(problem, *parts, **sources)) >= 2 + bool(source) + bool(regularizer)
    assert trained > 30


@pytest.mark.parametrize("encoder", each("encoder"), ids=lambda entry: entry.name)
def test_all_sources_at_once_under_every_augmentation_optimizer_and_schedule(encoder):
    problem = sample_problem()
    for augmentation, optimizer, schedule in product(*map(each, ("augmentation", "optimizer", "schedule"))):
        history = train(
            problem,
            *map(small, (encoder, each("decoder")[0], each("word_encoder")[0], each("posterior")[0])),
            supervision=[small(entry, corruption=small(augmentation)) for entry in each("supervision")],
            regularizers=[small(entry, augmentation=small(augmentation)) for entry in each("regularizer")],
            trainer=Trainer(steps=2, optimizer=small(optimizer), schedule=small(schedule)),
            annealing=small(schedule),
        )
        assert {"document_target", "document_target_2", "neighbour_agreement", "link_agreement"} <= set(
            history
        )


def test_a_mix_from_gin_finds_the_planted_topics():
    bindings = [
        "NeuralModel.encoder = @BagOfWords()",
        "NeuralModel.supervision = [@SeedDocumentTargets(), @RefinedTargets(), @SeedWordTargets()]",
        "SeedDocumentTargets.corruption = @SeedDeletion()",
        "NeuralModel.regularizers = [@Consistency(), @Neighbours()]",
        "Consistency.augmentation = @RandomDeletion()",
        "Trainer.schedule = @CosineRamp()",
        *SMALL_PAPER,
    ]
    texts, labels = planted(45, seed=1)
    assert (
        SeededTopicModel(SEEDS, config="paper", bindings=bindings).fit(planted()[0]).predict(texts).tolist()
        == labels
    )
