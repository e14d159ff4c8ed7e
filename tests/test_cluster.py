"""`predict` and `fit` on a Dask cluster on the loopback address, beside the same commands without one."""

import json
import os
import subprocess
import sys
import time

import pyarrow as pa
import pyarrow.parquet
import pytest

from seedtopic import SeededTopicModel, SeedTopicError, write_table
from seedtopic.core.files import workbook_writer
from seedtopic.registry import load_plugin
from support import SEEDS, planted, read_csv, snapshot, write_rows

distributed = pytest.importorskip("distributed")
TEXTS, TRUTH = planted(400)
SCHEDULER = """
import sys, distributed
cluster = distributed.LocalCluster(
    n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address=None
)
print(cluster.scheduler_address, flush=True)
sys.stdin.read()
cluster.close()
"""
PLUGIN = """
import os, pathlib, time
from seedtopic.components.taggers.shares import ShareTagger
from seedtopic.registry import register

@register("tagger", "Tripwire")
class Tripwire(ShareTagger):
    '''On the shard of 70 rows, it ends its process once or waits, if a file says so.'''

    def forward(self, shares, seed_counts, lengths):
        kill, wait = (pathlib.Path(__file__).with_name(name) for name in ("kill", "wait"))
        if len(lengths) == 70 and kill.exists():
            kill.unlink()
            os._exit(1)
        while len(lengths) == 70 and wait.exists():
            time.sleep(0.05)
        return super().forward(shares, seed_counts, lengths)
"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    command, folder = [sys.executable, "-c", SCHEDULER], tmp_path_factory.mktemp("workers")
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        yield process.stdout.readline().strip()


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch, model):
    """Shards in three formats, two of them empty. One has ids, and one a further column."""
    monkeypatch.chdir(tmp_path)
    model.save("model")
    (tmp_path / "docs/more").mkdir(parents=True)
    write_table(pa.table({"text": TEXTS[:100]}), "docs/a-2.csv")
    write_rows(
        tmp_path / "docs/a-10.jsonl", [{"id": f"={n}", "text": t} for n, t in enumerate(TEXTS[100:250])]
    )
    (tmp_path / "docs/b.csv").write_text("text\n")
    (tmp_path / "docs/c.jsonl").touch()
    write_table(pa.table({"text": TEXTS[250:330], "year": [1999] * 80}), "docs/d.parquet")
    write_table(pa.table({"text": TEXTS[330:]}), "docs/more/e.csv")


def stamps(folder):
    return {
        file.relative_to(folder).as_posix(): file.stat().st_mtime_ns for file in folder.rglob("*.parquet")
    }


def ids_and_topics(folder):
    names = "a-2.csv", "a-10.jsonl", "d.parquet", "more/e.csv"
    tables = (pyarrow.parquet.read_table(folder / f"{name}.parquet") for name in names)
    return [(row["id"], row["topic"]) for table in tables for row in table.to_pylist()]


IDS = [*map(str, range(1, 101)), *(f"={n}" for n in range(150)), *map(str, range(251, 401))]
EXPECTED = list(zip(IDS, TRUTH, strict=True))


@pytest.mark.parametrize("options", [("--keep", "all"), ("--per-passage",)])
def test_the_file_and_the_messages_equal_the_local_ones(run, address, tmp_path, options):
    here = run("predict", "model", "docs", "--out", "here.csv", *options)
    there = run("predict", "model", "docs", "--out", "there.csv", "--cluster", address, *options)
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()
    assert len(read_csv(tmp_path / "there.csv")) == 400
    assert there.out == here.out
    assert "250 rows have no id" in there.err
    assert {file.name for file in tmp_path.iterdir()} == {"model", "docs", "here.csv", "there.csv"}


@pytest.mark.filterwarnings("ignore:.*have no id")
def test_a_rerun_does_only_what_is_missing_or_has_changed(model, address, tmp_path):
    def changed(**options):
        before = stamps(tmp_path / "out")
        sizes = model.predict_files("docs", "out", cluster=address, **options)
        assert sizes.total() == len(ids_and_topics(tmp_path / "out"))
        return {name for name, stamp in stamps(tmp_path / "out").items() if stamp != before.get(name)}

    assert len(changed()) == 4
    assert ids_and_topics(tmp_path / "out") == EXPECTED
    (tmp_path / "out/d.parquet.parquet").unlink()
    status = (tmp_path / "docs/a-10.jsonl").stat()
    (tmp_path / "docs/a-10.jsonl").write_bytes(b"!" * status.st_size)  # a finished shard is not even read
    os.utime(tmp_path / "docs/a-10.jsonl", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert changed() == {"d.parquet.parquet"}
    assert ids_and_topics(tmp_path / "out") == EXPECTED

    write_table(pa.table({"text": TEXTS[:99]}), "docs/a-2.csv", overwrite=True)
    with pytest.raises(SeedTopicError, match="holds results for other documents"):
        changed()
    assert changed(overwrite=True) == {"a-2.csv.parquet", "d.parquet.parquet", "more/e.csv.parquet"}
    assert ids_and_topics(tmp_path / "out")[-1][0] == "399"
    other = SeededTopicModel(SEEDS, config="seed-match").fit(TEXTS)
    with pytest.raises(SeedTopicError, match="another model"):
        other.predict_files("docs", "out", cluster=address)
    assert (tmp_path / "out/_SUCCESS").exists()


@pytest.mark.filterwarnings("ignore:.*have no id")
def test_neither_a_killed_worker_nor_a_killed_client_loses_anything(own_registry, address, tmp_path):
    (tmp_path / "tripwire.py").write_text(PLUGIN)
    load_plugin("tripwire.py")
    model = SeededTopicModel(SEEDS, unseeded=0, bindings=["Sharing.tagger = @Tripwire()"]).fit(TEXTS)
    model.save("wired")
    (tmp_path / "wait").touch()
    command = "predict", "wired", "docs", "--out", "out", "--cluster", address, "--plugin", "tripwire.py"
    with subprocess.Popen([sys.executable, "-m", "seedtopic", *command]) as client:
        while len(stamps(tmp_path / "out")) < 2 and client.poll() is None:
            time.sleep(0.05)
        client.kill()
    finished = stamps(tmp_path / "out")
    assert not (tmp_path / "out/_SUCCESS").exists()
    assert len(finished) in (2, 3)
    (tmp_path / "wait").unlink()
    SeededTopicModel.load("wired").predict_files("docs", "out", cluster=address)
    assert finished.items() < stamps(tmp_path / "out").items()
    assert ids_and_topics(tmp_path / "out") == EXPECTED

    (tmp_path / "kill").touch()
    model.predict_files("docs", "again", cluster=address)
    assert not (tmp_path / "kill").exists()
    assert ids_and_topics(tmp_path / "again") == EXPECTED
    assert not list((tmp_path / "again").rglob(".*"))


def test_what_a_worker_notices_reaches_the_user(run, address, tmp_path):
    (tmp_path / "old.csv").write_text(
        "id,text\n" + "1,the parcel très déçu naïve café résumé\n" * 9, "cp1252"
    )
    messages = run("predict", "model", "old.csv", "--out", "out", "--cluster", address).err
    assert all(part in messages for part in ("which is a guess", "8 rows repeat", "are unlike"))


@pytest.mark.parametrize("most", [100, 1000])
def test_a_fit_equals_the_local_one(run, address, tmp_path, most):
    (tmp_path / "seeds.json").write_text(json.dumps(SEEDS))
    (tmp_path / "labels.csv").write_text("id,topic\n397,login\n=2,login\n")
    options = "--seeds", "seeds.json", "--labels", "labels.csv", "--set", f"Recipe.most_documents = {most}"
    run("fit", "docs", "--out", "here", *options, "--keep", "all")
    run("fit", "docs", "--out", "there", *options, "--keep", "all", "--cluster", address)
    assert snapshot(tmp_path / "there") == snapshot(tmp_path / "here")
    assert read_csv(tmp_path / "there/documents.csv")[396]["topic"] == "login"


@pytest.mark.parametrize(
    ("documents", "out", "message"),
    [
        ("-", "out", "only tables that lie in files"),
        ("letters", "out", "only tables that lie in files"),
        ("docs", "docs/out", "would lie among the documents"),
        ("docs/d.parquet", "docs", "holds the documents"),
        ("docs", "out.docx", "Cannot tell what format"),
        ("docs", "out.xlsx", "at most 300 rows"),
        ("broken", "out", "bad.jsonl: line 2 is not valid JSON"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(
    run, address, tmp_path, monkeypatch, documents, out, message
):
    monkeypatch.setattr(workbook_writer, "MOST_ROWS", 300)
    for name, content in (("letters/a.txt", "parcel"), ("broken/bad.jsonl", '{"text": "a"}\n{')):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(content)
    before = set(tmp_path.rglob("*"))
    assert message in run("predict", "model", documents, "--out", out, "--cluster", address, status=1).err
    assert set(tmp_path.rglob("*")) == before
