"""What the command line writes, and how it meets the machine's limits."""

import errno
import io
import os
import sys

import pytest
import torch

from seedtopic.cli import commands, main
from seedtopic.components.models.gibbs import sweep_kernel
from seedtopic.core.files import documents as document_files
from seedtopic.core.files.seed_files import read_seeds
from support import read_csv

SEEDS = {"деньги": ["зарплата"], "семья": ["свадьба"]}


TABLE = "ticket,id,body\nT7,1,invoice\nT9,2,parcel\n"
FIT = "--seeds", "seeds.txt", "--config", "seed-match"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "seeds.txt").write_text("billing: invoice\ndelivery: parcel\n")
    (tmp_path / "docs.csv").write_text(TABLE)


@pytest.fixture
def fitted(run):
    run("fit", "docs.csv", *FIT, "--out", "out", "--text-column", "body", "--id-column", "ticket")


def test_predict_remembers_the_fits_columns(run, fitted, tmp_path):
    def predict(name, content, *options):
        (tmp_path / name).write_text(content)
        printed = run("predict", "out", name, "--out", "sorted.csv", "--overwrite", *options)
        return [(row["id"], row["topic"]) for row in read_csv(tmp_path / "sorted.csv")], printed.err

    assert predict("new.csv", TABLE)[0] == [("T7", "billing"), ("T9", "delivery")]
    assert predict("new.csv", TABLE, "--id-column", "id")[0] == [("1", "billing"), ("2", "delivery")]
    assert predict("new.csv", "text,body,ticket\ninvoice,parcel,T1\n")[0] == [("T1", "delivery")]
    rows, messages = predict("new.txt", "parcel\n")
    assert rows == [("1", "delivery")]
    assert "lacks the fit's id column 'ticket'" in messages
    assert "diversity" in run("evaluate", "out", "docs.csv", "--metric", "diversity").out


def test_predict_reports_ids_that_repeat_across_batches(run, fitted, tmp_path, monkeypatch):
    monkeypatch.setattr(document_files, "_BATCH_ROWS", 2)
    (tmp_path / "new.csv").write_text(TABLE + "T7,3,parcel\n")
    assert "1 rows repeat an earlier id" in run("predict", "out", "new.csv", "--out", "sorted.csv").err


@pytest.mark.parametrize("source", ["-", "*.csv", "."])
def test_no_input_is_replaced(run, fitted, tmp_path, monkeypatch, source):
    with (tmp_path / "docs.csv").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert (
            "replace the input"
            in run("predict", "out", source, "--out", "docs.csv", "--overwrite", status=1).err
        )
    assert (tmp_path / "docs.csv").read_text() == TABLE


@pytest.mark.parametrize("command", ["predict", "shares"])
def test_piped_documents_replace_only_an_earlier_result(run, fitted, tmp_path, monkeypatch, command):
    def piped_to(out, status):
        reading, writing = os.pipe()
        os.write(writing, TABLE.encode())
        os.close(writing)
        with os.fdopen(reading) as pipe:
            monkeypatch.setattr(sys, "stdin", pipe)
            return run(command, "out", "-", "--out", out, "--overwrite", status=status).err

    assert "may come from it" in piped_to("docs.csv", 1)
    assert (tmp_path / "docs.csv").read_text() == TABLE
    for _ in range(2):
        piped_to("sorted.csv", 0)


def test_a_rerun_reads_neither_its_results_nor_its_seeds(run, tmp_path):
    for _ in range(2):
        run("fit", ".", *FIT, "--out", "out", "--text-column", "body", "--overwrite")
    (tmp_path / "seeds.txt").unlink()
    for _ in range(2):
        run("predict", "out", ".", "--out", "sorted.csv", "--overwrite")
    for name in ("out/documents.csv", "sorted.csv"):
        assert [row["topic"] for row in read_csv(tmp_path / name)] == ["billing", "delivery"]


def test_samplers_compile_where_numba_has_no_cache():
    scope = {}
    exec("def double(x): return 2 * x", scope)  # with no file, there is no place for its cache
    assert sweep_kernel.compiled(scope["double"])(4) == 8


def test_redirected_output_is_utf_8_whatever_the_locale(tmp_path, monkeypatch):
    (tmp_path / "docs.txt").write_text("зарплата работа\nсвадьба дом\n" * 3, "utf-8")
    (tmp_path / "seeds.txt").write_text("деньги: зарплата\nсемья: свадьба\n", "utf-8")
    with (tmp_path / "more.txt").open("w", encoding="cp1252") as file:
        monkeypatch.setattr(sys, "stdout", file)
        assert main(["suggest", "docs.txt", "--seeds", "seeds.txt", "--config", "seed-match"]) == 0
    assert {name: words[:1] for name, words in read_seeds("more.txt").items()} == SEEDS


def test_suggest_keeps_the_joiners_inside_seeds(run, tmp_path):
    (tmp_path / "docs.txt").write_text("invoice 👩\u200d🔬\nparcel\n", "utf-8")
    (tmp_path / "seeds.txt").write_text("lab: 👩\u200d🔬\npost: parcel\n", "utf-8")
    assert run("suggest", "docs.txt", *FIT).out.startswith("lab: 👩\u200d🔬")


def test_a_full_output_gives_one_message(tmp_path, monkeypatch, capsys):
    class Full(io.FileIO):
        def write(self, data):
            if not os.path.samestat(os.fstat(self.fileno()), os.stat(os.devnull)):  # noqa: PTH116
                raise OSError(errno.ENOSPC, "No space left on device")
            return len(data)

    with (
        io.TextIOWrapper(io.BufferedWriter(Full(tmp_path / "out", "w"))) as file,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stdout", file)
        assert main(["configs"]) == 1
    assert capsys.readouterr().err == "seedtopic: error: cannot use the output: No space left on device.\n"


@pytest.mark.parametrize(
    "allocate", [bytearray, lambda size: torch.empty(size // 4)], ids=["python", "torch"]
)
def test_running_out_of_memory_gives_one_message(run, monkeypatch, allocate):
    monkeypatch.setattr(commands, "run", lambda arguments: allocate(2**60))
    assert run("configs", status=1).err.startswith("seedtopic: error: out of memory.")
