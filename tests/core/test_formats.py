"""Every format gives the same documents."""

import datetime
import gzip
import io
import json
import sys
import tracemalloc
import uuid

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from seedtopic import SeedTopicError, read_documents
from seedtopic.core.files import documents as document_files
from seedtopic.core.files.columns import Column
from seedtopic.core.files.formats import read_rows
from workbooks import workbook

IDS, TEXTS = ["007", "8", "9"], ["Größere Gebühr, für die Rückgabe", "NA", "late parcel"]
CSV = "id;text\n" + "".join(f"{id};{text}\n" for id, text in zip(IDS, TEXTS, strict=True))


def parquet(**columns):
    pyarrow.parquet.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


ROWS = [["Export"], [], ["ID", "Text"], ["007", TEXTS[0]], [], [8, TEXTS[1]], [9.0, TEXTS[2]]]
FILES = {
    "a.xlsx": workbook(notes=[["read me"]], tickets=ROWS),
    "a.parquet": parquet(other=[[1], [2], []], text=TEXTS, id=IDS),
    "a.txt": CSV.replace(";", "\t").encode("utf-16"),
    "a.csv": f"sep=;\n{CSV}".encode("cp1252"),
    "a.json": json.dumps(
        [{"id": id, "text": text} for id, text in zip(IDS, TEXTS, strict=True)], indent=1
    ).encode(),
    "a.jsonl": "".join(
        f'{{"id": "{id}", "text": "{text}"}}\n' for id, text in zip(IDS, TEXTS, strict=True)
    ).encode(),
}


def read(path, content, **options):
    path.write_bytes(content)
    documents = read_documents(path, **options)
    return documents.ids, documents.texts


@pytest.mark.parametrize("name", FILES)
def test_a_file_gzipped_or_not(tmp_path, name):
    assert read(tmp_path / name, FILES[name]) == (IDS, TEXTS)
    assert read(tmp_path / f"{name}.gz", gzip.compress(FILES[name])) == (IDS, TEXTS)


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
@pytest.mark.parametrize("zipped", [False, True])
def test_standard_input(monkeypatch, content, zipped):
    content = gzip.compress(content, mtime=0) if zipped else content
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    documents = read_documents("-")
    assert (documents.ids, documents.texts) == (IDS, TEXTS)


def test_one_text_a_line(tmp_path):
    content = b'Hello, "you\r\n\r\nmy text, again\r\n\r\n'
    assert read(tmp_path / "a.txt", content) == (["1", "2", "3"], ['Hello, "you', "", "my text, again"])
    assert read(tmp_path / "a.log", b"a,b\nc,d\n", format="lines")[1] == ["a,b", "c,d"]


def test_lines_with_colour_codes_or_the_word_text(tmp_path):
    lines = ["\x1b[31merror\x1b[0m disk", "text", "\x1b[32mok\x1b[0m, text, café"]
    for encoding in ("utf-8", "cp1252"):
        assert read(tmp_path / "a.txt", "\n".join(lines).encode(encoding))[1] == lines
    assert read(tmp_path / "a.txt", b"padded, as exported\0\nplain")[1] == ["padded, as exported\0", "plain"]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (pa.array([12345678901.0, None, float("nan")]), ["12345678901", "", ""]),
        (pa.array([0.5, 2.0, 1e15]), ["0.5", "2", "1000000000000000"]),
        (pa.array([2**63 - 1, None, 0]), ["9223372036854775807", "", "0"]),
        (pa.array([uuid.UUID(int=255).bytes, None, None], pa.uuid()), [str(uuid.UUID(int=255)), "", ""]),
    ],
)
def test_ids_in_parquet_keep_every_digit(tmp_path, ids, expected):
    (tmp_path / "a.parquet").write_bytes(parquet(id=ids, text=TEXTS))
    assert [id for (id,) in read_rows(tmp_path / "a.parquet", [Column("id", "id")])] == expected


def test_ids_in_a_workbook_keep_every_digit(tmp_path):
    for id in (123456789012345, str(2**60), datetime.date(2024, 1, 2)):
        assert read(tmp_path / "a.xlsx", workbook(one=[["id", "text"], [id, "x"]]))[0] == [str(id)]


def test_a_duration_beyond_any_calendar_does_no_harm(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "wait"], ["x", 1e17]):
        book.active.append(row)
    book.active["B2"].number_format = "[h]:mm:ss"
    book.save(tmp_path / "a.xlsx")
    assert read_documents(tmp_path / "a.xlsx").texts == ["x"]


def test_a_surveys_labels_in_a_workbook(tmp_path):
    rows = [["StartDate", "Q2"], ["Start Date", "What went wrong?"], [45000, "late"]]
    assert read(tmp_path / "a.xlsx", workbook(one=rows), text_column="Q2")[1] == ["late"]


def test_a_sheet_by_name(tmp_path):
    assert read(tmp_path / "a.xlsx", workbook(one=[["text"], ["x"]], two=ROWS), sheet="Two") == (IDS, TEXTS)


def test_a_lone_accent_late_in_a_large_file(tmp_path):
    content = "text\n" + "the parcel is late\n" * 20_000 + "the café is closed\n"
    for encoding in ("utf-8", "cp1252"):
        assert read(tmp_path / "a.csv", content.encode(encoding))[1][-1] == "the café is closed"


def test_streaming_holds_one_batch_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(document_files, "_BATCH_ROWS", 100)
    (path := tmp_path / "a.jsonl").write_text(f'{{"text": "{"word " * 200}"}}\n' * 10_000)
    next(document_files.stream_documents(path))
    tracemalloc.start()
    last_ids = [batch.ids[-1] for batch in document_files.stream_documents(path)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert last_ids[-1] == "10000"
    assert peak < path.stat().st_size / 5


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", workbook(one=ROWS, two=ROWS), "'one', 'two' each have.*--sheet"),
        ("a.xlsx", workbook(one=[["Export"], ["key", "body"]]), "found 'key', 'body'.*--text-column"),
        ("a.xlsx", b"id,text\n", "not a readable workbook"),
        ("a.parquet", FILES["a.parquet"][:-9], "not a readable Parquet"),
        ("a.xlsx", workbook(one=[["id", "text"], [1234567890123456789, "x"]]), "'id' is stored as numbers"),
        ("a.xlsx", workbook(one=[[None, "type", "body"], [0, "text", "x"]]), "found 'type', 'body'"),
        ("a.parquet", parquet(id=[1.2e18], text=["x"]), "'id' is stored as numbers"),
        ("a.json", b'[\n{"text": "x"},\n{"text" "y"}\n]', "line 3 is not valid JSON"),
        ("a.json", b'[{"text": "x"}, 7]', "item 2 is not a JSON object"),
        ("a.parquet", parquet(text=[["a"]]), "holds list"),
        ("a.txt", b"key\tbody\n1\tx\n2\ty\n", "found 'key', 'body'.*--text-column.*--format lines"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_mistakes_name_the_file_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(SeedTopicError, match=f"{name}: .*{message}"):
        read(tmp_path / name, content)
