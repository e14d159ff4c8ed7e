import logging
from concurrent.futures import ThreadPoolExecutor

import gin
import pytest

from seedtopic import SeedTopicError
from seedtopic.core.trainer import Trainer
from seedtopic.experiments.recipes import build_recipe
from seedtopic.registry import register


@pytest.mark.parametrize(
    ("binding", "message"),
    [
        ("Trainr.epochs = 1", "Did you mean 'Trainer'"),
        ("Trainer.epoch = 1", "Did you mean 'epochs'"),
        ("NeuralModel.encoder = @BagOfWord()", "Did you mean 'BagOfWords'"),
        ("Trainer.epochs = 'many'", "Trainer.epochs: .*number, not 'many'"),
        ("Trainer.batch_size = 0", "Trainer.batch_size: .*greater than 0"),
        ("Recipe.unseeded = auto", "in quotes"),
        ("Trainer.epochs = [1", "Component.parameter = value"),
        ("epochs", "Component.parameter = value"),
        ("epochs = 3", "no effect.*Component.parameter = value"),
        ("Trainer.epochs = %undefined", "undefined"),
        ("NeuralModel.encoder = @PlainDecoder()", "instance of DocumentEncoder, not PlainDecoder"),
        ("NeuralModel.encoder = @BagOfWords", "with brackets"),
        ("NeuralModel.regularizers = [@Consistency()]", "Consistency: missing .*'augmentation'"),
        ("Consistency.weight = 1", "does not use Consistency"),
        ("typo/Trainer.epochs = 1", "does not use typo/Trainer"),
    ],
)
def test_a_bad_binding_is_explained(binding, message):
    with pytest.raises(SeedTopicError, match=message):
        build_recipe("default", [binding])
    assert gin.config_str() == ""


def test_a_config_file_extends_a_shipped_one(tmp_path):
    file = tmp_path / "mine.gin"
    file.write_text(
        "include 'seedtopic/experiments/configs/paper.gin'\n"
        "NeuralModel.supervision = [@SeedWordTargets(), @sharp/SeedWordTargets()]\n"
    )
    recipe, resolved = build_recipe(file, ["sharp/SeedWordTargets.exponent = 4"])
    assert [source.exponent for source in recipe.model.supervision] == [2, 4]
    assert "Trainer.batch_size = 64" in resolved
    file.write_text("\nTrainer.epoch = 3\n")
    with pytest.raises(SeedTopicError, match=r"mine\.gin.*line 2"):
        build_recipe(file)


def test_an_unknown_config_gets_a_suggestion():
    with pytest.raises(SeedTopicError, match="Did you mean 'seed-em'"):
        build_recipe("seed_em")


def test_the_callers_own_bindings_neither_leak_in_nor_get_lost():
    gin.parse_config("Trainer.decay = True")
    try:
        assert not build_recipe("paper")[0].model.trainer.decay
        assert gin.query_parameter("Trainer.decay")
        assert not Trainer().decay
    finally:
        gin.clear_config()


def test_building_does_not_configure_the_callers_logging(monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    build_recipe("default")
    assert logging.root.handlers == []


def test_threads_build_their_own_configs():
    def epochs(number):
        return build_recipe("paper", [f"Trainer.epochs = {number}"])[0].model.trainer.epochs

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(epochs, range(1, 41))) == list(range(1, 41))


def test_names_are_unique_and_kinds_are_known():
    with pytest.raises(SeedTopicError, match="'Trainer' is taken"):
        register("settings", "Trainer")(type("Other", (), {}))
    with pytest.raises(SeedTopicError, match="no component kind 'encodr'"):
        register("encodr", "Other")
