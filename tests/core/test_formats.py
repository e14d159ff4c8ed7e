"""Every format gives the same documents."""

import gzip
import io
import sys
import tracemalloc

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from seedtopic import SeedTopicError, SeedTopicWarning, read_documents
from seedtopic.core.files import documents as document_files

IDS, TEXTS = ["007", "8", "9"], ["Größere Gebühr, für die Rückgabe", "NA", "late parcel"]
CSV = "id;text\n" + "".join(f"{id};{text}\n" for id, text in zip(IDS, TEXTS, strict=True))


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def parquet(**columns):
    pyarrow.parquet.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


ROWS = [["Export"], [], ["ID", "Text"], ["007", TEXTS[0]], [], [8, TEXTS[1]], [9.0, TEXTS[2]]]
FILES = {
    "a.xlsx": workbook(notes=[["read me"]], tickets=ROWS),
    "a.parquet": parquet(other=[[1], [2], []], text=TEXTS, id=IDS),
    "a.txt": CSV.replace(";", "\t").encode("utf-16"),
    "a.csv": f"sep=;\n{CSV}".encode("cp1252"),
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


@pytest.mark.parametrize("content", [*FILES.values(), gzip.compress(CSV.encode())], ids=[*FILES, "gz"])
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    documents = read_documents("-")
    assert (documents.ids, documents.texts) == (IDS, TEXTS)


def test_one_text_a_line(tmp_path):
    content = b'Hello, "you\r\n\r\nmy text, again\r\n\r\n'
    assert read(tmp_path / "a.txt", content) == (["1", "2", "3"], ['Hello, "you', "", "my text, again"])
    assert read(tmp_path / "a.log", b"a,b\nc,d\n", format="lines")[1] == ["a,b", "c,d"]


def test_a_folder(tmp_path):
    (tmp_path / "sub").mkdir()
    for name, content in {
        "b.txt": TEXTS[0].encode("utf-16"),
        "sub/a.md": b"two\nlines",
        "empty.txt": b"",
        ".hidden": b"x",
        "c.png": b"x",
    }.items():
        (tmp_path / name).write_bytes(content)
    with pytest.warns(SeedTopicWarning, match=r"left out: 'c\.png'"):
        documents = read_documents(tmp_path, label_column="folder")
    assert documents.ids == ["b.txt", "empty.txt", "sub/a.md"]
    assert (documents.texts, documents.labels) == ([TEXTS[0], "", "two\nlines"], ["", "", "sub"])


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
        ("a.parquet", parquet(text=[["a"]]), "holds list"),
        ("a.txt", b"key\tbody\n1\tx\n2\ty\n", "found 'key', 'body'.*--text-column.*--format lines"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_mistakes_name_the_file_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(SeedTopicError, match=f"{name}: .*{message}"):
        read(tmp_path / name, content)
