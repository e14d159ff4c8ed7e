import errno
from itertools import count
from pathlib import Path

import pyarrow as pa
import pytest

from seedtopic import SeedTopicError
from seedtopic.core.files import publishing as publishing_module
from seedtopic.core.files.publishing import publishing
from seedtopic.core.files.tables import write_csv
from support import read_csv

NAMES = ["a.csv", "b.csv", "model/c.json"]
EARLIER = {"a.csv": "old", "model/c.json": "old", "notes.txt": "mine", "model/notes.txt": "mine"}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model").mkdir()
    for name, text in EARLIER.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()
    }


def publish(folder, overwrite=True, failure=None):
    with publishing(folder, NAMES, overwrite=overwrite) as staging:
        for name in NAMES:
            (staging / name).write_text("new")
            if failure:
                raise failure


def test_overwriting_replaces_only_our_files(folder):
    with pytest.raises(SeedTopicError, match="--overwrite"):
        publish(folder, overwrite=False)
    assert contents(folder) == EARLIER
    publish(folder)
    assert contents(folder) == EARLIER | dict.fromkeys(NAMES, "new")
    assert sorted(path.name for path in folder.iterdir()) == ["a.csv", "b.csv", "model", "notes.txt"]


def test_a_full_disk_loses_nothing(folder):
    with pytest.raises(SeedTopicError, match="No space left"):
        publish(folder, failure=OSError(errno.ENOSPC, "No space left on device"))
    assert contents(folder) == EARLIER


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("fatal_move", range(5))
def test_an_interrupt_at_any_move_restores_the_earlier_result(folder, monkeypatch, fatal_move, after):
    moves, replace = count(), Path.replace

    def interrupted(source, target):
        fatal = next(moves) == fatal_move
        if after or not fatal:
            replace(source, target)
        if fatal:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(folder)
    assert contents(folder) == EARLIER


def test_of_two_runs_that_finish_together_only_one_succeeds(tmp_path, monkeypatch):
    swap, second = publishing_module._swap, []

    def let_the_other_try_first(*arguments):
        monkeypatch.setattr(publishing_module, "_swap", swap)
        with pytest.raises(SeedTopicError, match="another run is writing") as refusal:
            publish(tmp_path, overwrite=False)
        second.append(refusal)
        swap(*arguments)

    monkeypatch.setattr(publishing_module, "_LOCK_SECONDS", 0)
    monkeypatch.setattr(publishing_module, "_swap", let_the_other_try_first)
    publish(tmp_path, overwrite=False)
    assert second
    assert contents(tmp_path) == dict.fromkeys(NAMES, "new")


def test_a_file_or_folder_in_the_way_is_refused(folder):
    with pytest.raises(SeedTopicError, match="not a writable folder"):
        publish(folder / "notes.txt")
    (folder / "b.csv").mkdir()
    with pytest.raises(SeedTopicError, match="it is a folder"):
        publish(folder)


def test_csv_cells_are_never_formulas(tmp_path):
    risky, safe = ["=1+1", "+a", "-1-1", "@sum", "\tx", " =x"], ["-12", "+1.5e3", "a=b", 'a,"b"\nc', "007"]
    write_csv([pa.table({'odd,"name': risky + safe})], tmp_path / "out.csv")
    assert [row['odd,"name'] for row in read_csv(tmp_path / "out.csv")] == [
        "'" + cell for cell in risky
    ] + safe
