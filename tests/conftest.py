import numpy as np
import pytest
import torch
from hypothesis import settings
from sklearn.feature_extraction.text import CountVectorizer

from seedtopic import SeededTopicModel
from seedtopic.cli import main
from seedtopic.components import sentences
from seedtopic.components.sentence_cache import CACHE_VARIABLE
from seedtopic.registry import catalogue, plugins
from support import SEEDS, HashedWords, make_problem, planted

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seeded_torch():
    torch.manual_seed(0)


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test reaches the user's MLflow store, cache or the network."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv(CACHE_VARIABLE, str(tmp_path_factory.mktemp("cache")))
        real = sentences._encoder
        patch.setattr(
            sentences,
            "_encoder",
            lambda name, *rest: (
                HashedWords()
                if name in (sentences.DEFAULT_MODEL, sentences.MULTILINGUAL_MODEL)
                else real(name, *rest)
            ),
        )
        yield


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def model():
    return SeededTopicModel(SEEDS, unseeded=0, device="cpu").fit(planted()[0])


@pytest.fixture(scope="session")
def problem():
    vectorizer = CountVectorizer()
    counts = vectorizer.fit_transform(planted(60)[0]).toarray()
    words = vectorizer.get_feature_names_out()
    return make_problem(counts, np.array([np.isin(words, seeds) for seeds in SEEDS.values()]).T)


@pytest.fixture
def own_registry(monkeypatch):
    """What the test registers or loads is forgotten afterwards."""
    catalogue.entries()
    monkeypatch.setattr(catalogue, "_entries", dict(catalogue._entries))
    monkeypatch.setattr(plugins, "_loaded", {})
