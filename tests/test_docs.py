"""The examples in the documentation run as written."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from seedtopic import Dataset, SeededTopicModel, estimator, read_documents
from seedtopic.experiments.grid.plan import read_plan
from support import QUICK, SEEDS, blocks, planted, read_csv

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def session(page):
    """Each command of a page, with the output that the page shows for it."""
    steps = re.findall(r"^\$ seedtopic (.*)\n((?:[^$].*\n)*)", "".join(blocks(page, "console")), re.MULTILINE)
    return [(shlex.split(command), output) for command, output in steps]


def follow(page, run):
    assert session(page)
    for arguments, shown in session(page):
        printed = run(*arguments).out
        assert doctest.OutputChecker().check_output(shown or "...", printed, doctest.ELLIPSIS), printed


def test_python_examples():
    results = [
        doctest.testfile(str(ROOT / page), module_relative=False) for page in ("README.md", "docs/usage.md")
    ]
    for result in (*results, doctest.testmod(estimator)):
        assert result.attempted > 0
        assert result.failed == 0


def test_the_readmes_commands(run, tmp_path):
    follow("README.md", run)
    topics = [row["topic"] for row in read_csv(tmp_path / "results/documents.csv")]
    assert topics == ["billing", "delivery", "access", "app"] * 18 + [""]


def test_the_tutorial(run, tmp_path):
    follow("docs/tutorial.md", run)
    files = (tmp_path / "examples" / name for name in ("first-seeds.txt", "seeds.txt"))
    assert blocks("docs/tutorial.md", "text") == [file.read_text() for file in files]
    assert re.search(
        "address.*misled: more went to <bdi>delivery", (tmp_path / "first/report.html").read_text("utf-8")
    )
    assert [row["topic"] for row in read_csv(tmp_path / "sorted.csv")] == ["billing", "app", "delivery", ""]

    helpdesk = read_documents("examples/helpdesk.csv")
    accuracy = SeededTopicModel.load("corrected").audit(helpdesk, "examples/helpdesk-audit.csv").accuracy
    assert accuracy.value == pytest.approx(0.85, abs=0.05)
    app = {row["group"]: row for row in read_csv(tmp_path / "months.csv") if row["topic"] == "app"}
    assert float(app["2025-03"]["low"]) > float(app["2025-01"]["high"])


def test_the_grid(run, tmp_path):
    (tmp_path / "grid.toml").write_text(blocks("docs/grids.md", "toml")[0])
    follow("docs/grids.md", run)
    assert len({row["cell"] for row in read_csv(tmp_path / "study/results.csv")}) == 8


def test_the_variant(tmp_path):
    (tmp_path / "variant.gin").write_text(*blocks("docs/components.md", "gin"))
    texts, labels = planted()
    model = SeededTopicModel(SEEDS, config="variant.gin", bindings=QUICK["paper"])
    assert model.fit_predict(texts).tolist() == labels


def test_the_plugin(tmp_path):
    plugin, contract = blocks("docs/components.md", "python")
    assert len(plugin.splitlines()) < 25
    (tmp_path / "mine.py").write_text(plugin)
    [(arguments, _)] = session("docs/components.md")
    subprocess.run([sys.executable, "-m", "seedtopic", *arguments], check=True, capture_output=True)
    assert "entropy" in SeededTopicModel.load("variant").history_
    subprocess.run([sys.executable, "-c", f"{contract}\ntest_low_entropy()"], check=True)


def test_the_catalogue_is_current(run):
    """To renew it: seedtopic components --markdown > docs/catalogue.md"""
    assert run("components", "--markdown").out == (ROOT / "docs/catalogue.md").read_text(encoding="utf-8")


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            titles = re.findall(r"(?m)^#+ (.*)", target.read_bytes().decode(errors="replace"))
            assert anchor in ("", *(re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles)), (
                page,
                anchor,
            )


def test_the_two_methods(tmp_path, own_registry, monkeypatch):
    column, head, contracts = blocks("docs/plugins.md", "python")
    for name, source in (("column", column), ("head", head)):
        assert len(source.splitlines()) < 40
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    exec(f"{contracts}\ntest_both()", {})

    # The column names each document's topic after the next theme, and the fit follows it against the seeds.
    texts, labels = planted()
    guesses = [*labels[1:], labels[0]]
    bindings = [*QUICK["paper"], "NeuralModel.supervision = [@ColumnTargets()]"]
    model = SeededTopicModel(
        SEEDS, config="paper", bindings=[*bindings, "NeuralModel.regularizers = [@Contrastive()]"]
    )
    assert model.fit_predict(Dataset(texts, columns={"guess": guesses})).tolist() == guesses
    assert "contrast" in model.history_


def test_the_other_grid_files_of_the_manual_can_be_read(tmp_path):
    corpora, search = *blocks("docs/grids.md", "toml")[1:], *blocks("docs/search.md", "toml")
    (tmp_path / "corpora.toml").write_text(corpora)
    plan = read_plan("corpora.toml", {})
    assert {cell.labels["corpus"] for cell in plan.cells} == {"news", "dbpedia"}
    assert "npmi_wide" in plan.measures.declared
    (tmp_path / "search.toml").write_text(search)
    assert len(read_plan("search.toml", {"documents": "d.csv"}).search.space) == 3
