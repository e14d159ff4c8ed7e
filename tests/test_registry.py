import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gin
import numpy as np
import pytest

from seedtopic import SeedTopicError
from seedtopic.experiments.recipes import load_config
from seedtopic.registry import load_plugin, private_gin, register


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
        ("typo/Trainer.epochs = 1", "no reference uses the scope 'typo'"),
    ],
)
def test_a_bad_binding_is_explained(binding, message):
    with pytest.raises(SeedTopicError, match=message):
        load_config("default", [binding]).build()
    assert private_gin.gin.config_str() == ""


def test_a_config_file_extends_a_shipped_one(tmp_path):
    file = tmp_path / "mine.gin"
    file.write_text(
        "include 'seedtopic/experiments/configs/paper.gin'\n"
        "NeuralModel.supervision = [@SeedWordTargets(), @sharp/SeedWordTargets()]\n"
    )
    recipe, resolved = load_config(file, ["sharp/SeedWordTargets.exponent = 4"]).build()
    assert [source.exponent for source in recipe.model.supervision] == [3, 4]
    assert "Trainer.batch_size = 256" in resolved
    file.write_text("\nTrainer.epoch = 3\n")
    with pytest.raises(SeedTopicError, match=r"mine\.gin.*line 2"):
        load_config(file).build()


def test_an_unknown_config_gets_a_suggestion():
    with pytest.raises(SeedTopicError, match="Did you mean 'seed-em'"):
        load_config("seed_em").build()


def test_a_host_program_that_uses_gin_is_left_alone(request):
    request.addfinalizer(gin.clear_config)

    @gin.configurable("Trainer", module="host")
    def their_trainer(steps=1, weights=None):
        return steps, weights

    gin.parse_config("Trainer.steps = 7")
    gin.bind_parameter("Trainer.weights", weights := np.ones(2))
    their_trainer()
    operative = gin.operative_config_str()
    assert load_config("paper").build()[0].model.trainer.steps == 500
    assert gin.operative_config_str() == operative
    assert their_trainer()[0] == 7
    assert their_trainer()[1].tolist() == weights.tolist()


def test_building_does_not_configure_the_callers_logging(monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    load_config("default").build()
    assert logging.root.handlers == []


def test_threads_build_their_own_configs():
    def epochs(number):
        return load_config("paper", [f"Trainer.epochs = {number}"]).build()[0].model.trainer.epochs

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(epochs, range(1, 41))) == list(range(1, 41))


def test_names_are_unique_and_kinds_are_known():
    with pytest.raises(SeedTopicError, match="'Trainer' is taken"):
        register("settings", "Trainer")(type("Other", (), {}))
    with pytest.raises(SeedTopicError, match="no component kind 'encodr'"):
        register("encodr", "Other")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Trainr.steps = 3", "Did you mean 'Trainer'"),
        ("Trainer.step = 3", "Did you mean 'steps'"),
        ("Trainer.steps = 'three'", "Trainer.steps: .*integer"),
        ("sharp/SeedWordTargets.exponent = 'two'", "SeedWordTargets.exponent: .*number"),
        ("shrap/SeedWordTargets.exponent = 2", "Did you mean 'sharp'"),
        ("Trainer.optimizer = @Adma()", "Did you mean 'Adam'"),
        ("Trainer.schedule = @Adam()", "instance of Schedule"),
        ("NeuralModel.decoder = @ProductDecoder()", "no use for a posterior"),
        ("NeuralModel.word_encoder = None", "SeedWordTargets needs one"),
        ("Trainer.steps 3", "Component.parameter = value"),
        ("include 'seedtopic/experiments/configs/papr.gin'", "Did you mean 'paper.gin'"),
    ],
)
def test_a_mistake_in_an_included_file_gives_the_file_and_the_line(tmp_path, line, message):
    (tmp_path / "outer.gin").write_text("include 'inner.gin'\nTrainer.batch_size = 8\n")
    (tmp_path / "inner.gin").write_text(
        "include 'seedtopic/experiments/configs/paper.gin'\n"
        f"NeuralModel.supervision = [@sharp/SeedWordTargets()]\n{line}\n"
    )
    with pytest.raises(SeedTopicError, match=rf"inner\.gin, line 3: .*{message}"):
        load_config(tmp_path / "outer.gin").build()


def test_a_config_that_includes_itself(tmp_path):
    (tmp_path / "loop.gin").write_text("include 'loop.gin'\n")
    with pytest.raises(SeedTopicError, match="includes itself"):
        load_config(tmp_path / "loop.gin").build()


def test_macros_and_blocks():
    recipe, _ = load_config("paper", ["size = 12", "Trainer:\n  steps = %size\n  batch_size = %size"]).build()
    assert (recipe.model.trainer.steps, recipe.model.trainer.batch_size) == (12, 12)


def test_an_installed_package_registers_through_its_entry_point(tmp_path):
    (tmp_path / "theirs.py").write_text(
        "from seedtopic.core.kinds import Schedule\n"
        "from seedtopic.registry import register\n"
        "@register('schedule', 'Halved')\n"
        "class Halved(Schedule):\n"
        "    'Always a half.'\n"
        "    def forward(self, progress): return 0.5\n"
    )
    (metadata := tmp_path / "theirs-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: theirs\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[seedtopic.plugins]\ntheirs = theirs\n")
    script = (
        "from seedtopic.experiments.recipes import load_config\n"
        "print(load_config('paper', ['Trainer.schedule = @Halved()']).build()[0].model.trainer.schedule(0))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "0.5\n"


def test_a_plugin_that_fails_is_named_with_its_line(tmp_path):
    (tmp_path / "broken.py").write_text("import math\nmath.sqrt(-1)\n")
    with pytest.raises(SeedTopicError, match=r"broken\.py', line 2: "):
        load_plugin(tmp_path / "broken.py")
