"""Folders and patterns, of documents or of shards."""

import gzip
import io
import json
import os
import sys
import zipfile
from email.message import EmailMessage

import pyarrow as pa
import pyarrow.parquet
import pytest
from matplotlib.figure import Figure

from seedtopic import SeedTopicError, SeedTopicWarning, read_documents
from workbooks import workbook


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def parquet(text):
    pyarrow.parquet.write_table(pa.table({"text": [text]}), buffer := io.BytesIO())
    return buffer.getvalue()


def word_file(*paragraphs):
    body = "".join(f"<w:p>{''.join(f'<w:r><w:t>{r}</w:t></w:r>' for r in runs)}</w:p>" for runs in paragraphs)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
        file.writestr(
            "word/document.xml", f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
        )
    return buffer.getvalue()


def pdf(text):
    figure = Figure()
    figure.text(0.1, 0.5, text)
    figure.savefig(buffer := io.BytesIO(), format="pdf")
    return buffer.getvalue()


def mail(text, **options):
    message = EmailMessage()
    message["Subject"] = "Reçu"
    message.set_content(text, **options)
    message.add_attachment("not this", filename="a.txt")
    return message.as_bytes()


SHARDS = {
    "parquet": parquet,
    "csv.gz": lambda text: gzip.compress(f"text\n{text}\n".encode()),
    "jsonl": lambda text: json.dumps({"text": text}),
    "xlsx": lambda text: workbook(one=[["text"], [text]]),
}


def test_a_folder_of_texts(tmp_path):
    files = {"b.txt": "Gebühr".encode("utf-16"), "sub/a.md": "two\nlines", "_c.txt": "", ".hidden": "x"}
    fill(tmp_path, files | {"c.png": "x", "notes.csv": "file,author\nb.txt,me\n"})
    with pytest.warns(SeedTopicWarning, match=r"left out: 'c\.png', 'notes\.csv'"):
        documents = read_documents(tmp_path, label_column="folder")
    assert documents.ids == ["_c.txt", "b.txt", "sub/a.md"]
    assert (documents.texts, documents.labels) == (["", "Gebühr", "two\nlines"], ["", "", "sub"])
    assert read_documents(tmp_path / "**/*.md").ids == ["sub/a.md"]


@pytest.mark.parametrize("kind", SHARDS)
def test_shards_are_one_table(tmp_path, kind):
    shards = {f"sent [2024]/part-{number}.{kind}": SHARDS[kind](f"text {number}") for number in (10, 2, 1)}
    fill(
        tmp_path,
        shards
        | {"_SUCCESS": "", "README.md": "x", "_log/0.json": "{}", f"part-3.{kind}": gzip.compress(b"")},
    )
    documents = read_documents(tmp_path)
    assert (documents.ids, documents.texts) == (["1", "2", "3"], ["text 1", "text 2", "text 10"])
    assert read_documents(tmp_path / f"sent [2024]/part-1*.{kind}").texts == ["text 1", "text 10"]


def test_shards_with_no_ending_need_a_format(tmp_path):
    fill(tmp_path, {"part-0": "a\nb\n", "part-1": "c\n", "_SUCCESS": ""})
    assert read_documents(tmp_path, format="lines").texts == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.eml", mail("café invoice", cte="base64"), "Reçu\ncafé invoice"),
        ("a.eml", mail("café invoice", cte="quoted-printable", charset="latin-1"), "Reçu\ncafé invoice"),
        ("a.eml", mail("<p>caf&eacute;</p>", subtype="html"), "Reçu\ncafé"),
        ("1042", mail("café invoice", cte="base64"), "Reçu\ncafé invoice"),
        ("a.eml", "From: a@example.org\n\ncafé", "café"),
        ("a.html", "<p>in<b>voice</b></p><script>x</script><p>café</p>".encode("cp1252"), "invoice\ncafé"),
        ("a.docx", word_file(["in", "voice"], ["café"]), "invoice\ncafé"),
        ("a.PDF", pdf("café invoice"), "café invoice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_gives_the_text_that_a_reader_sees(tmp_path, name, content, text):
    assert read_documents(fill(tmp_path, {name: content, "~$a.docx": "lock"})).texts == [text]


def test_a_pdf_without_text_is_named(tmp_path):
    with pytest.warns(SeedTopicWarning, match=r"OCR: 'scan\.pdf'"):
        assert read_documents(fill(tmp_path, {"scan.pdf": pdf("")})).texts == [""]


def test_without_the_extra_the_cure_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mammoth", None)
    with pytest.raises(SeedTopicError, match=r"a\.docx: .*pip install '\.\[office\]'"):
        read_documents(fill(tmp_path, {"a.docx": word_file(["x"])}))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": "text\nx\n", "b.csv": "body\nx\n"}, r"b\.csv: there is no column 'text'"),
        ({"a.csv": "text\nx\n", "b.txt": "x"}, r"both tables .*\*\.csv"),
        ({"a.txt": "é\né".encode() + b"\xe9"}, r"a\.txt: line 2, .* is not valid utf-8"),
        ({"a.docx": "x"}, r"a\.docx: it is not a readable Word file"),
        ({"a.pdf": "x"}, r"a\.pdf: it is not a readable PDF"),
        ({"_SUCCESS": ""}, "no documents or tables"),
        ({}, "no files"),
    ],
)
def test_mistakes_name_the_file_and_the_cause(tmp_path, files, message):
    with pytest.raises(SeedTopicError, match=message):
        read_documents(fill(tmp_path, files))


def test_a_pattern_that_matches_nothing(tmp_path):
    with pytest.raises(SeedTopicError, match="no file matches"):
        read_documents(tmp_path / "*.csv")


@pytest.mark.parametrize("pattern", ["", "**/*.txt"])
def test_an_unreadable_folder_is_named_and_not_skipped(tmp_path, monkeypatch, pattern):
    def scandir(folder, real=os.scandir):
        if "locked" in str(folder):
            raise PermissionError(13, "Permission denied")
        return real(folder)

    fill(tmp_path, {"a.txt": "x", "locked/b.txt": "y"})
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        with pytest.raises(SeedTopicError, match="locked: Permission denied"):
            read_documents(tmp_path / pattern)


@pytest.mark.parametrize("out", ["", "results"])
def test_our_own_results_are_not_documents(tmp_path, model, out):
    fill(tmp_path, {"a.txt": "invoice", "results/b.txt": "parcel"})
    model.save_results(tmp_path / out, ["invoice", "parcel"])
    model.save(tmp_path / "saved")
    assert read_documents(tmp_path).ids == ["a.txt", "results/b.txt"]
