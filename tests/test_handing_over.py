import datetime
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from seedtopic import Dataset, SeedTopicError, read_documents, write_table
from seedtopic.core.assignments import Assignments
from seedtopic.core.files import documents as document_files
from seedtopic.core.files import workbook_writer
from support import SEEDS, planted, read_csv, write_rows

OURS = ["id", "topic", "confidence", "status", "p_billing", "p_delivery", "p_login", "topics"]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    model.save("model")


def test_a_fit_keeps_the_columns_that_are_named(run, tmp_path):
    rows = [{"text": text, "Zip, code": f"0{row}", "no": 1} for row, text in enumerate(planted()[0])]
    write_rows(tmp_path / "docs.jsonl", rows)
    (tmp_path / "seeds.json").write_text(json.dumps(SEEDS))
    options = "--config", "seed-match", "--keep", 'text, "Zip, code"'
    run("fit", "docs.jsonl", "--seeds", "seeds.json", "--out", "out", *options)
    written = read_csv(tmp_path / "out/documents.csv")
    assert list(written[0]) == [*OURS, "text", "Zip, code"]
    assert [(row["text"], row["Zip, code"]) for row in written] == [(r["text"], r["Zip, code"]) for r in rows]


def test_all_columns_are_kept_under_names_that_differ(run, tmp_path):
    (tmp_path / "docs.csv").write_text("ID,Status,text,,x,x,input_status\n7,open,late parcel,a,b,c,d\n")
    run("predict", "model", "docs.csv", "--out", "out.csv", "--keep", "all")
    [row] = read_csv(tmp_path / "out.csv")
    assert (row["id"], row["status"]) == ("7", "ok")
    kept = {"input_input_Status": "open", "text": "late parcel", "column 4": "a", "x": "b", "x (6)": "c"}
    assert {name: row[name] for name in list(row)[len(OURS) :]} == kept | {"input_status": "d"}


def test_lists_and_objects_are_kept_as_json(tmp_path):
    (tmp_path / "docs.jsonl").write_text('{"text": "a", "tags": ["é", 1.50, {"b": null}], "n": 1e3}\n')
    columns = read_documents("docs.jsonl", keep="all").columns
    assert columns == {"text": ["a"], "tags": ['["é", 1.50, {"b": null}]'], "n": ["1e3"]}
    pyarrow.parquet.write_table(pa.table({"text": ["a"], "tags": [[1, 2]], "n": [3]}), "docs.parquet")
    assert read_documents("docs.parquet", keep="all").columns == {
        "text": ["a"],
        "tags": ["[1, 2]"],
        "n": ["3"],
    }


def test_a_column_that_turns_up_late_is_never_lost(run, tmp_path, monkeypatch):
    monkeypatch.setattr(document_files, "_BATCH_ROWS", 1)
    write_rows(tmp_path / "docs.jsonl", [{"text": "a", "x": "1"}, {"y": "2", "text": "b"}])
    assert read_documents("docs.jsonl", keep="all").columns == {
        "text": ["a", "b"],
        "x": ["1", ""],
        "y": ["", "2"],
    }
    assert (
        "'y' first appear"
        in run("predict", "model", "docs.jsonl", "--out", "o.csv", "--keep", "all", status=1).err
    )
    run("predict", "model", "docs.jsonl", "--out", "o.csv", "--keep", "x,y")
    assert [(row["x"], row["y"]) for row in read_csv(tmp_path / "o.csv")] == [("1", ""), ("", "2")]


def test_a_missing_column_is_named(run, tmp_path):
    (tmp_path / "docs.csv").write_text("text,year\na,1\n")
    printed = run("predict", "model", "docs.csv", "--out", "o.csv", "--keep", "yaer", status=1)
    assert "no column 'yaer'; found 'text', 'year'" in printed.err


def test_text_stays_text_in_a_workbook(run, tmp_path):
    cells = ["=1+1", "{=A1}", "007", "2024-01-02", "http://a.example", " a\nb ", "<r>a & b</r>", "é😀"]
    write_rows(tmp_path / "docs.jsonl", [{"id": cell, "text": "late parcel", "=c": cell} for cell in cells])
    run("predict", "model", "docs.jsonl", "--out", "out.xlsx", "--keep", "=c")
    header, *rows = openpyxl.load_workbook("out.xlsx").active.rows
    assert [(cell.value, cell.data_type) for cell in header] == [(name, "s") for name in [*OURS, "=c"]]
    assert [(row[-1].value, row[-1].data_type, row[-1].hyperlink) for row in rows] == [
        (c, "s", None) for c in cells
    ]
    assert (rows[2][0].value, rows[0][1].value) == ("007", "delivery")
    assert 0.9 < rows[0][5].value <= 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"text": "a"}] * 4, "at most 3 rows"),
        ([{"text": "a"}, {"text": "😀" * 16384}], "Row 2 has 32,768 characters in the column 'text'"),
    ],
)
def test_what_excel_cannot_hold_is_refused_before_any_sorting(run, tmp_path, monkeypatch, rows, message):
    monkeypatch.setattr(workbook_writer, "MOST_ROWS", 3)
    monkeypatch.setattr(document_files, "_BATCH_ROWS", 1)
    write_rows(tmp_path / "docs.jsonl", [{"text": "a" * 32767}] * 3)
    run("predict", "model", "docs.jsonl", "--out", "fits.xlsx", "--keep", "all")
    monkeypatch.delattr(Assignments, "__init__")
    write_rows(tmp_path / "docs.jsonl", rows)
    assert message in run("predict", "model", "docs.jsonl", "--out", "o.xlsx", "--keep", "all", status=1).err
    assert not (tmp_path / "o.xlsx").exists()


def test_python_columns_keep_their_kind(model, tmp_path):
    columns = {"n": [10**17 + 1, 2], "day": [datetime.date(2024, 1, 2), None], "mixed": [1, "a"]}
    table = model.assign(Dataset(["parcel", "invoice"], columns=columns)).table(keep="all")
    assert table.select(list(columns)).to_pydict() == columns | {"mixed": ["1", "a"]}
    write_table(table, "out.xlsx")
    rows = [row[-3:] for row in openpyxl.load_workbook("out.xlsx").active.values]
    assert rows[1:] == [("100000000000000001", "2024-01-02", "1"), (2, None, "a")]


def test_predict_writes_passages(run, tmp_path):
    text = "The parcel is late. " * 100 + "The invoice is overdue. " * 100
    write_rows(tmp_path / "docs.jsonl", [{"id": "a", "text": text, "year": 1999}])
    run("predict", "model", "docs.jsonl", "--out", "out.csv", "--per-passage", "--keep", "all")
    first, *_, last = read_csv(tmp_path / "out.csv")
    assert list(first) == [*OURS, "start", "end", "text", "year"]
    assert (first["topic"], last["topic"], last["id"], last["year"]) == ("delivery", "billing", "a", "1999")
    assert last["text"] == text[int(last["start"]) :]


def test_too_many_passages_are_refused_before_any_cell_is_written(run, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook_writer, "MOST_ROWS", 3)
    monkeypatch.setattr(document_files, "_BATCH_ROWS", 1)
    monkeypatch.delattr(workbook_writer, "_write_row")
    command = "predict", "model", "docs.jsonl", "--out", "o.xlsx", "--per-passage"
    write_rows(tmp_path / "docs.jsonl", [{"text": "parcel"}, {"text": "The parcel is late. " * 400}])
    assert "at most 3 rows" in run(*command, status=1).err
    with pytest.raises(SeedTopicError, match="Row 2 has 40,002 characters"):
        write_table(pa.table({"lists": [["a"], ["a" * 39_998]]}), "o.xlsx")
    monkeypatch.delattr(Assignments, "__init__")
    write_rows(tmp_path / "docs.jsonl", [{"text": "parcel"}] * 4)
    assert "at most 3 rows" in run(*command, status=1).err
    assert not (tmp_path / "o.xlsx").exists()


@pytest.mark.parametrize("options", [("--keep", "all"), ("--per-passage",)])
def test_a_result_with_texts_is_not_written_among_the_shards(run, tmp_path, options):
    (tmp_path / "docs").mkdir()
    write_rows(tmp_path / "docs/a.jsonl", [{"text": "late parcel"}])
    printed = run("predict", "model", "docs", "--out", "docs/out.csv", *options, status=1)
    assert "would lie among the documents" in printed.err
    assert not (tmp_path / "docs/out.csv").exists()
