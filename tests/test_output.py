"""Standard output and the machine's limits, as the command line meets them."""

import errno
import io
import os
import sys

import pytest
import torch

from seedtopic.cli import commands, main
from seedtopic.core.files.seed_files import read_seeds

SEEDS = {"деньги": ["зарплата"], "семья": ["свадьба"]}


def test_redirected_output_is_utf_8_whatever_the_locale(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "docs.txt").write_text("зарплата работа\nсвадьба дом\n" * 3, "utf-8")
    (tmp_path / "seeds.txt").write_text("деньги: зарплата\nсемья: свадьба\n", "utf-8")
    with (tmp_path / "more.txt").open("w", encoding="cp1252") as file:
        monkeypatch.setattr(sys, "stdout", file)
        assert main(["suggest", "docs.txt", "--seeds", "seeds.txt", "--config", "seed-match"]) == 0
    assert {name: words[:1] for name, words in read_seeds("more.txt").items()} == SEEDS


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
