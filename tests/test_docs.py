"""The examples in the documentation run as written."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from seedtopic import SeededTopicModel, estimator
from seedtopic.cli import main
from support import QUICK, SEEDS, planted, read_csv

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def block(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[1]


def commands(page):
    return [
        shlex.split(line) for line in re.findall(r"^\$ seedtopic (.*)", block(page, "console"), re.MULTILINE)
    ]


def test_python_examples():
    results = [
        doctest.testfile(str(ROOT / page), module_relative=False) for page in ("README.md", "docs/usage.md")
    ]
    for result in (*results, doctest.testmod(estimator)):
        assert result.attempted > 0
        assert result.failed == 0


def test_the_readmes_commands(tmp_path):
    assert [main(arguments) for arguments in commands("README.md")] == [0, 0]
    assert [row["topic"] for row in read_csv(tmp_path / "sorted.csv")] == [
        "billing",
        "delivery",
        "access",
    ] * 6 + [""]


def test_the_variant(tmp_path):
    (tmp_path / "variant.gin").write_text(block("docs/components.md", "gin"))
    texts, labels = planted()
    assert (
        SeededTopicModel(SEEDS, config="variant.gin", bindings=QUICK["paper"]).fit_predict(texts).tolist()
        == labels
    )


def test_the_plugin(tmp_path):
    (tmp_path / "mine.py").write_text(block("docs/components.md", "python"))
    [arguments] = commands("docs/components.md")
    subprocess.run([sys.executable, "-m", "seedtopic", *arguments], check=True, capture_output=True)
    assert len(SeededTopicModel.load("variant").history_["entropy"]) == 40
