import json
import re
import subprocess
import sys

import pyarrow.parquet
import pytest
import torch
from threadpoolctl import threadpool_info

from seedtopic.core.files import documents as document_files
from seedtopic.core.runtime import limited_threads
from seedtopic.experiments.grid import shipped_grids
from seedtopic.experiments.recipes import shipped_configs
from seedtopic.registry import entries
from support import SEEDS, planted, read_csv, snapshot, write_rows

TEXTS, LABELS = planted()
FIT = "fit", "docs.jsonl", "--seeds", "seeds.json", "--out", "out"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        {"id": f"t{row}", "text": text, "label": label, "split": "Train" if row < 180 else "test"}
        for row, (text, label) in enumerate(zip(TEXTS, LABELS, strict=True))
    ]
    write_rows(tmp_path / "docs.jsonl", [*rows, {"id": "=cmd", "text": "", "split": "test"}])
    (tmp_path / "seeds.json").write_text(json.dumps(SEEDS | {"billing": ["Invoice", "refund", "refundd"]}))


def test_fit(run, tmp_path):
    printed = run(*FIT)
    assert re.search(r"billing +80 +33\.2% +\w+, ", printed.out)
    assert re.search(r"\(empty\) +1 ", printed.out)
    assert "Training: step" in printed.err
    assert "warning: Topic 'billing': no document contains 'refundd' (close: 'refund')" in printed.err

    header = "id,topic,confidence,status,p_billing,p_delivery,p_login,topics\n"
    assert (tmp_path / "out/documents.csv").read_text().startswith(header)
    *documents, empty = read_csv(tmp_path / "out/documents.csv")
    assert [(row["id"], row["topic"]) for row in documents] == [
        (f"t{n}", label) for n, label in enumerate(LABELS)
    ]
    for row in documents:
        assert (row["status"], row["topics"]) == ("ok", row["topic"])
        assert sum(float(row[f"p_{topic}"]) for topic in SEEDS) == pytest.approx(1, abs=1e-5)
    assert list(empty.values()) == ["'=cmd", "", "", "empty", "", "", "", ""]

    topics = read_csv(tmp_path / "out/topics.csv")
    assert list(topics[0]) == ["topic", "rank", "word", "is_seed", "score"]
    assert [(row["topic"], int(row["rank"])) for row in topics] == [
        (t, r) for t in SEEDS for r in range(1, 23)
    ]
    assert {row["word"] for row in topics[:22] if row["is_seed"] == "true"} == {"Invoice", "refund"}
    scores = [float(row["score"]) for row in topics[:22]]
    assert scores == sorted(scores, reverse=True)


def test_a_result_is_replaced_only_on_request_and_only_by_a_finished_fit(run, tmp_path):
    run(*FIT)
    (tmp_path / "out/notes.txt").write_text("mine")
    before = snapshot(tmp_path / "out")
    assert "--overwrite" in run(*FIT, status=1).err
    assert "not finite" in run(*FIT, "--overwrite", "--set", "Trainer.learning_rate=1e30", status=1).err
    assert snapshot(tmp_path / "out") == before
    run(*FIT, "--overwrite", "--unseeded", "2")
    assert list(read_csv(tmp_path / "out/documents.csv")[0])[-3:-1] == ["p_unseeded-1", "p_unseeded-2"]
    assert (tmp_path / "out/notes.txt").read_text() == "mine"


def test_another_process_writes_the_same_bytes(run, tmp_path):
    run(*FIT, "--threads", "2", "--device", "cpu")
    command = [sys.executable, "-m", "seedtopic", *FIT[:-1], "again", "--threads", "2", "--device", "cpu"]
    subprocess.run(command, check=True, capture_output=True)
    assert snapshot(tmp_path / "again") == snapshot(tmp_path / "out")


def test_predict(run, tmp_path):
    run(*FIT)
    for name in ("new.csv", "new.jsonl", "new.parquet"):
        run("predict", "out", "docs.jsonl", "--out", name)
    assert (tmp_path / "new.csv").read_bytes() == (tmp_path / "out/documents.csv").read_bytes()
    rows = [json.loads(line) for line in (tmp_path / "new.jsonl").read_text().splitlines()]
    assert rows == pyarrow.parquet.read_table("new.parquet").to_pylist()
    assert (rows[-1]["id"], rows[-1]["topic"]) == ("=cmd", None)
    assert "--overwrite" in run("predict", "out", "docs.jsonl", "--out", "new.csv", status=1).err
    assert (
        "replace the input"
        in run("predict", "out", "new.csv", "--out", "new.csv", "--overwrite", status=1).err
    )


def test_evaluate(run):
    run(*FIT)
    plain = "evaluate", "out", "docs.jsonl", "--json"
    unlabelled = {"npmi", "c_v", "diversity", "perplexity", "clarity", "kl_u", "kl_v", "kl_b"}
    assert set(json.loads(run(*plain).out)) == unlabelled
    assert set(json.loads(run(*plain, "--metric", "npmi").out)) == {"npmi"}
    assert "Did you mean 'Perplexity'" in run(*plain, "--metric", "perplexty", status=1).err
    labelled = "evaluate", "out/model", "docs.jsonl", "--label-column", "label"
    assert re.search(r"f1_macro +1\.000", run(*labelled).out)
    by_split = json.loads(run(*labelled, "--split-column", "split", "--json").out)
    assert {split: metrics["f1_micro"] for split, metrics in by_split.items()} == {"train": 1, "test": 1}


def test_only_training_rows_are_fitted_but_all_are_sorted(run, tmp_path):
    write_rows(tmp_path / "train.jsonl", [{"text": text} for text in TEXTS[:180]])
    run(*FIT, "--split-column", "split")
    run("fit", "train.jsonl", "--seeds", "seeds.json", "--out", "train")
    assert snapshot(tmp_path / "out/model") == snapshot(tmp_path / "train/model")
    assert len(read_csv(tmp_path / "out/documents.csv")) == 241


def test_topic_names_stay_text(run, tmp_path):
    (tmp_path / "seeds.json").write_text(
        json.dumps({"=A1": ["invoice"], "[red]x[/]": ["parcel"], "z": ["reset"]})
    )
    assert "[red]x[/]" in run(*FIT).out
    assert read_csv(tmp_path / "out/documents.csv")[0]["topic"] == "'=A1"
    assert read_csv(tmp_path / "out/topics.csv")[0]["topic"] == "'=A1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("fit", "absent.csv", *FIT[2:]), "absent.csv"),
        ((*FIT, "--seeds", "absent.json"), "absent.json"),
        ((*FIT, "--text-column", "body"), "--text-column"),
        ((*FIT, "--split-column", "label"), "No row is marked 'train'"),
        ((*FIT, "--config", "papr"), "'paper'"),
        ((*FIT, "--config", "lda", "--unseeded", "3"), "takes no seeds"),
        (("fit", "docs.jsonl", "--out", "out"), "needs seeds"),
        (
            (
                "fit",
                "docs.jsonl",
                "--out",
                "out",
                "--config",
                "rtm",
                "--unseeded",
                "3",
                "--links",
                "absent.csv",
            ),
            "absent.csv",
        ),
        ((*FIT, "--plugin", "absent.py"), "absent.py"),
        (("predict", "absent", "docs.jsonl", "--out", "new.csv"), "model.json"),
        (("predict", "absent", "docs.jsonl", "--out", "new.docx"), ".parquet"),
    ],
)
def test_a_mistake_gives_one_message_and_writes_nothing(run, tmp_path, arguments, message):
    printed = run(*arguments, status=1)
    assert printed.out == ""
    assert printed.err.splitlines()[-1].startswith("seedtopic: error: ")
    assert message in printed.err.splitlines()[-1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["docs.jsonl", "seeds.json"]


def test_listings(run):
    components, configs = run("components").out, run("configs").out
    assert all(f"  {entry.name}(" in components for entry in entries())
    assert [line.split()[0] for line in configs.splitlines() if line] == [
        "config",
        *shipped_configs(),
        "grid",
        *shipped_grids(),
    ]


def test_demo(run, tmp_path):
    right, total = re.search(r"([\d,]+) of ([\d,]+) SciPy", run("demo", "--out", "demo").out).groups()
    rows = read_csv(tmp_path / "demo/documents.csv")
    assert int(total.replace(",", "")) == len(rows) > 800
    assert int(right.replace(",", "")) == sum(row["id"].split(".")[1] == row["topic"] for row in rows)
    assert int(right.replace(",", "")) > 0.88 * len(rows)


def test_a_plugin_is_needed_to_open_a_model_that_uses_it(run, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from seedtopic.components.posteriors.mean_field import MeanFieldPosterior\n"
        "from seedtopic.registry import register\n"
        "@register('posterior', 'Mine')\n"
        "class Mine(MeanFieldPosterior): ...\n"
    )
    plugin = "--plugin", "mine.py"
    for arguments in (
        (*FIT, *plugin, "--set", "NeuralModel.posterior = @Mine()"),
        ("predict", "out", "docs.jsonl", "--out", "new.csv", *plugin),
    ):
        subprocess.run([sys.executable, "-m", "seedtopic", *arguments], check=True, capture_output=True)
    assert "'Mine' is not registered" in run("evaluate", "out", "docs.jsonl", status=1).err


def test_predict_gives_the_same_rows_whatever_its_batches(run, tmp_path, monkeypatch):
    run(*FIT)
    monkeypatch.setattr(document_files, "_BATCH_ROWS", 7)
    run("predict", "out", "docs.jsonl", "--out", "new.csv")
    assert (tmp_path / "new.csv").read_bytes() == (tmp_path / "out/documents.csv").read_bytes()
    with (tmp_path / "docs.jsonl").open("a") as file:
        file.write("broken\n")
    assert "line 242" in run("predict", "out", "docs.jsonl", "--out", "new.csv", "--overwrite", status=1).err
    assert (tmp_path / "new.csv").read_bytes() == (tmp_path / "out/documents.csv").read_bytes()


def test_no_command_opens_a_connection(run, monkeypatch):
    def refuse(*arguments, **options):
        pytest.fail(f"a connection was opened to {arguments}")

    for name in ("socket.socket.connect", "socket.getaddrinfo"):
        monkeypatch.setattr(name, refuse)
    run("check", *FIT[1:4])
    run("suggest", *FIT[1:4])
    assert "mlflow ui" in run(*FIT, "--track").err
    run("evaluate", "out", "docs.jsonl", "--label-column", "label")
    run("predict", "out", "docs.jsonl", "--out", "new.parquet")


def test_control_codes_never_reach_the_terminal(run, tmp_path):
    (tmp_path / "seeds.json").write_text(json.dumps(SEEDS | {"login": ["password", "\x1b[2Jreset", "\x9bx"]}))
    for printed in (run("check", *FIT[1:4]), run(*FIT), run("suggest", *FIT[1:4])):
        assert all(character.isprintable() for character in (printed.out + printed.err).replace("\n", ""))


def test_threads_limits_every_pool():
    with limited_threads(1):
        assert torch.get_num_threads() == pyarrow.cpu_count() == 1
        assert {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"} == {1}
