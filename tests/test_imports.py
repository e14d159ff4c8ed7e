"""A command's start-up is its imports, so each must leave out the slow libraries that it does not need."""

import subprocess
import sys
from pathlib import Path

import pytest
from bm25s.stopwords import STOPWORDS_GERMAN
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from seedtopic import SeedTopicError
from seedtopic.core.text.stop_lists import _ENGLISH_EXTRA, _library_list
from seedtopic.experiments.recipes import load_config, preprocessing_of, shipped_configs

EXAMPLES = Path(__file__).parents[1] / "examples"
DOCUMENTS, SEEDS = EXAMPLES / "tickets.csv", EXAMPLES / "seeds.txt"
SLOW = {"bm25s", "sklearn", "scipy.stats", "matplotlib", "mlflow", "nltk", "numba", "torch._dynamo"}


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "seedtopic", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_help_imports_no_numerical_library():
    modules = imported_by("--help")
    assert "argparse" in modules
    assert not modules & {"torch", "numpy"}


def test_check_imports_no_torch():
    options = "--config", "paper", "--set", "Preprocessing.max_words = 50", "--threads", 1, "--language", "de"
    modules = imported_by("check", DOCUMENTS, "--seeds", SEEDS, *options)
    assert "pyarrow" in modules
    assert not modules & {"torch", *SLOW}


def test_fit_and_predict_import_no_scikit_learn(tmp_path):
    assert not imported_by("fit", DOCUMENTS, "--seeds", SEEDS, "--out", tmp_path / "fit") & SLOW
    modules = imported_by("predict", tmp_path / "fit", DOCUMENTS, "--out", tmp_path / "new.csv")
    assert "torch" in modules
    assert not modules & SLOW


def test_stop_lists_read_without_their_packages_are_the_public_ones():
    assert set(_library_list("en")) - ENGLISH_STOP_WORDS <= set(_ENGLISH_EXTRA.split())
    assert set(_library_list("en")) >= ENGLISH_STOP_WORDS
    assert _library_list("de") == STOPWORDS_GERMAN


@pytest.mark.parametrize("name", shipped_configs())
def test_preprocessing_built_alone_equals_that_of_the_whole_config(name):
    config = load_config(name, ["Preprocessing.max_words = 7"], stem=True)
    assert vars(preprocessing_of(config)) == vars(config.build()[0].preprocessing)


def test_preprocessing_follows_a_users_own_reference_and_reports_their_mistakes():
    scoped = ["Recipe.preprocessing = @mine/Preprocessing()", "mine/Preprocessing.whitespace = True"]
    assert preprocessing_of(load_config(bindings=scoped)).whitespace
    with pytest.raises(SeedTopicError, match="no component 'Preprocesing'"):
        preprocessing_of(load_config(bindings=["Preprocesing.stem = True"]))
