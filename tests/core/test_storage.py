import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

from seedtopic import SeededTopicModel, SeedTopicError
from seedtopic.core import storage
from seedtopic.core.migrations import migrate
from seedtopic.core.runtime import repeatable
from support import SEEDS, planted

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
        ('"format_version": 3', '"format_version": 4', "format version 4.*Upgrade"),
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


@pytest.mark.parametrize("name", ["MyPosterior", "os.system"])
def test_names_resolve_only_through_the_registry(saved, name):
    edit(saved, '"TemperedPosterior"', f'"{name}"')
    manifest = json.loads((saved / "model.json").read_text())
    del manifest["sha256"]
    manifest["sha256"] = storage._digest(manifest, (saved / "weights.safetensors").read_bytes())
    (saved / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(SeedTopicError, match=f"'{name}' is not registered.*--plugin"):
        SeededTopicModel.load(saved)


def test_stemming_is_a_parameter_again_after_loading(tmp_path):
    SeededTopicModel(SEEDS, config="seed-em", stem=True).fit(planted()[0]).save(tmp_path)
    loaded = SeededTopicModel.load(tmp_path)
    assert (loaded.stem, loaded.bindings) == (True, [])

    manifest = json.loads((SAVED[0].parents[1] / "format-2/stm/model.json").read_text())
    manifest["provenance"]["parameters"]["bindings"] = ["Stm.sweeps = 2", "Preprocessing.stem = True"]
    migrate(manifest, {})
    parameters = manifest["provenance"]["parameters"]
    assert (parameters["stem"], parameters["bindings"]) == (True, ["Stm.sweeps = 2"])


def test_loading_neither_waits_for_a_fit_nor_draws_from_its_random_state(saved):
    with ThreadPoolExecutor(1) as pool, repeatable(0, torch.device("cpu")):
        before = torch.get_rng_state()
        for folder in (saved, *SAVED):
            pool.submit(SeededTopicModel.load, folder).result(timeout=60)
        assert torch.equal(torch.get_rng_state(), before)


def test_truncated_or_missing_weights_are_refused(saved):
    weights = saved / "weights.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4])
    with pytest.raises(SeedTopicError, match="cut short"):
        SeededTopicModel.load(saved)
    weights.unlink()
    with pytest.raises(SeedTopicError, match=r"weights\.safetensors"):
        SeededTopicModel.load(saved)


@pytest.mark.parametrize("folder", SAVED, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_models_saved_by_released_versions_still_open(folder, tmp_path):
    """Never regenerate these files: a new format gets a new folder and a migration."""
    expected = json.loads((folder / "expected.json").read_text())
    SeededTopicModel.load(folder).save(tmp_path)
    for model in map(SeededTopicModel.load, (folder, tmp_path)):
        np.testing.assert_allclose(model.transform(expected["texts"]), expected["proportions"], atol=1e-5)
        assert model.top_words(3) == expected["top_words"]
