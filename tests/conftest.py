import numpy as np
import pytest
import torch
from hypothesis import settings
from sklearn.feature_extraction.text import CountVectorizer

from seedtopic import SeededTopicModel
from support import SEEDS, make_problem, planted

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seeded_torch():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def model():
    return SeededTopicModel(SEEDS, unseeded=0, device="cpu").fit(planted()[0])


@pytest.fixture(scope="session")
def problem():
    vectorizer = CountVectorizer()
    counts = vectorizer.fit_transform(planted(60)[0]).toarray()
    words = vectorizer.get_feature_names_out()
    return make_problem(counts, np.array([np.isin(words, seeds) for seeds in SEEDS.values()]).T)
