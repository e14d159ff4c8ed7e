import json
from pathlib import Path

import numpy as np
import pytest

from seedtopic import SeededTopicModel, SeedTopicError
from support import planted

SAVED = sorted((Path(__file__).parents[1] / "data").glob("format-*/*"))


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path)
    return tmp_path


def edit(folder, old, new):
    manifest = folder / "model.json"
    assert old in manifest.read_text()
    manifest.write_text(manifest.read_text().replace(old, new, 1))


def test_a_loaded_model_is_the_same_and_saves_again(model, saved):
    assert sorted(path.name for path in saved.iterdir()) == ["model.json", "weights.safetensors"]
    SeededTopicModel.load(saved).save(saved / "again")
    loaded = SeededTopicModel.load(saved / "again", device="cpu")
    assert loaded.evaluate(planted()[0]) == model.evaluate(planted()[0])
    assert loaded.get_params() == model.get_params() | {"bindings": []}
    assert (loaded.history_, loaded.resolved_config_) == (model.history_, model.resolved_config_)
    with pytest.raises(SeedTopicError, match="overwrite=True"):
        model.save(saved)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 2', '"format_version": 3', "format version 3.*Upgrade"),
        ('"ContextPosterior"', '"MyPosterior"', "'MyPosterior' is not registered.*--plugin"),
        ('"ContextPosterior"', '"os.system"', "'os.system' is not registered"),
        ('"embedding_size": 16', '"embedding_size": 17', "altered"),
        ('"invoice"', '"invoices"', "altered"),
        ('"model": {', '"model": {{', "damaged"),
        ('"sha256"', '"sha"', "damaged"),
    ],
)
def test_a_changed_manifest_is_refused(saved, old, new, message):
    edit(saved, old, new)
    with pytest.raises(SeedTopicError, match=message):
        SeededTopicModel.load(saved)


def test_truncated_or_missing_weights_are_refused(saved):
    weights = saved / "weights.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4])
    with pytest.raises(SeedTopicError, match="cut short"):
        SeededTopicModel.load(saved)
    weights.unlink()
    with pytest.raises(SeedTopicError, match=r"weights\.safetensors"):
        SeededTopicModel.load(saved)


@pytest.mark.parametrize("folder", SAVED, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_models_saved_by_released_versions_still_open(folder):
    """Never regenerate these files: a new format gets a new folder and a migration."""
    expected = json.loads((folder / "expected.json").read_text())
    model = SeededTopicModel.load(folder)
    np.testing.assert_allclose(model.transform(expected["texts"]), expected["proportions"], atol=1e-5)
    assert model.top_words(3) == expected["top_words"]
