import csv
import gzip
import io
import json
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from seedtopic import SeedTopicError, SeedTopicWarning
from seedtopic.core.files.documents import read_documents

CLEAN = 'id,text\n007,"Größere Gebühr, für die Rückgabe"\n008,NA\n009,\n010,"two\nlines, ""quoted"""\n'
EXPECTED = (
    ["007", "008", "009", "010"],
    ["Größere Gebühr, für die Rückgabe", "NA", "", 'two\nlines, "quoted"'],
)


@pytest.fixture
def read(tmp_path):
    def read(content, name="docs.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        documents = read_documents(tmp_path / name, **options)
        return documents.ids, documents.texts

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("id,text", " ID , Text "),
        "Export of text, January\n\n" + CLEAN,
        CLEAN.replace("008", "\n,\n008") + "\n\n,\n",
        CLEAN.rstrip("\n"),
    ],
)
def test_csv_as_people_save_it(read, content):
    assert read(content) == EXPECTED


def test_gzip_and_upper_case_names(read):
    assert read(gzip.compress(CLEAN.encode()), "DOCS.CSV.GZ") == EXPECTED


@given(
    st.lists(st.text("ab ,;|\t\"\n\r#\\'", max_size=12).map(str.lstrip), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_wrote_comes_back(tmp_path_factory, texts, separator, quoting):
    # A quoted cell whose last line holds a tab cannot be told from rows of a TSV that has no quoting.
    assume(separator != "\t" or not any(re.search("[\r\n].*\t", text) for text in texts))
    buffer, path = io.StringIO(), tmp_path_factory.getbasetemp() / "generated.csv"
    csv.writer(buffer, delimiter=separator, quoting=quoting).writerows([("id", "text"), *enumerate(texts)])
    path.write_bytes(buffer.getvalue().encode())
    assert read_documents(path).texts == texts


@given(st.lists(st.text(max_size=20), min_size=1, max_size=5), st.sampled_from([None, 0, 2]))
def test_a_json_array_comes_back(tmp_path_factory, texts, indent):
    path = tmp_path_factory.getbasetemp() / "generated.json"
    path.write_text(json.dumps([{"text": text} for text in texts], indent=indent))
    assert read_documents(path).texts == texts


@given(st.lists(st.text(max_size=20), min_size=1, max_size=5), st.booleans())
def test_whatever_a_json_writer_wrote_comes_back(tmp_path_factory, texts, ensure_ascii):
    path = tmp_path_factory.getbasetemp() / "generated.jsonl"
    path.write_bytes(
        "\r\n".join(json.dumps({"text": text}, ensure_ascii=ensure_ascii) for text in texts).encode()
    )
    assert read_documents(path).texts == texts


@given(st.lists(st.text('ab ,"', max_size=6).map(str.strip), min_size=1, max_size=6))
def test_no_quote_in_a_plain_tsv_swallows_a_row(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "generated.tsv"
    path.write_text("id\ttext\n" + "".join(f"r{row}\t{text}.{text}\n" for row, text in enumerate(texts)))
    documents = read_documents(path)
    assert documents.ids == [f"r{row}" for row in range(len(texts))]
    assert [text.replace('"', "") for text in documents.texts] == [f"{t}.{t}".replace('"', "") for t in texts]


def test_a_tsv_is_read_with_or_without_quoting(read):
    texts = ['"I never got it', "wrong amount", "", 'the screen is 15"', '"Great" service']
    plain = "id\ttext\n" + "".join(f"r{row}\t{text}\n" for row, text in enumerate(texts))
    assert read(plain, "a.tsv")[1] == texts
    assert read('id\ttext\n1\t"two\nlines, ""quoted"""\n', "a.tsv")[1] == ['two\nlines, "quoted"']


@pytest.mark.parametrize(
    "content",
    [
        "id;text;Why, if at all, did you?\n1;late;x\n2;lost;y\n",
        "What, if anything, and why?\tid\ttext\nx\t1\tlate\ny\t2\tlost\n",
        'id,"Created\nat",text\n1,x,late\n2,y,lost\n',
        '"Open quote, in a title\nid,text\n1,late\n2,lost\n',
        "Exported,today,by me\n\ntext,note\nlate,x\nlost,y\n",
        "Export,\ntext,note\nlate,x\nlost,y\n",
        "Export\ntext\nlate\nlost\n",
        "# Export\n# of today\ntext\nlate\nlost\n",
        "id,text\n1,late\n\ufeffid,text\n2,lost\nid,text\n",
        'ResponseId,text\nResponse ID,Why?\n"{""ImportId"":""a""}","{""ImportId"":""b""}"\na,late\nb,lost\n',
        'Q1,text\nWho?,Why?\n,"{""ImportId"":""b""}"\na,late\nb,lost\n',
        "Respondent ID,text\n,Open-Ended Response\n11,late\n12,lost\n",
    ],
)
def test_the_header_is_told_from_titles_and_data(read, content):
    assert read(content) == (["1", "2"], ["late", "lost"])


def test_a_line_break_in_a_name_can_be_typed_as_a_space(read):
    assert read('id,"Your\ncomment"\n1,late\n', text_column="your comment")[1] == ["late"]


def test_a_single_column_keeps_its_commas(read):
    assert read('text\npaid 1,000\n"a, b"\ntext\n')[1] == ["paid 1,000", "a, b", "text"]


def test_a_separator_can_be_named(read):
    assert read("id~text\n7~a, b\n", "a.dat", separator="~") == (["7"], ["a, b"])
    with pytest.raises(SeedTopicError, match="one character, or tab"):
        read("id::text", separator="::")


def test_without_ids_an_empty_document_keeps_its_position(read):
    assert read("text\nhello, world\n\nlast\n\n") == (["1", "2", "3"], ["hello, world", "", "last"])
    assert read("text,note\nfirst,\n,\n\nlast,\n") == (["1", "2", "3"], ["first", "", "last"])


def test_json_lines_keep_ids_exact_and_empty_documents(read):
    content = '{"id": 12345678901234567890, "text": null}\n\n{"ID": 1.10, "Text": "a\u2028b"}\r{"id": "x"}'
    assert read(content, "docs.jsonl") == (
        ["12345678901234567890", "1.10", "x"],
        ["", "a\u2028b", ""],
    )


def test_a_very_long_cell(read):
    assert read("id,text\n1," + "word " * 100_000)[1] == ["word " * 100_000]


def test_ids_that_are_missing_or_rounded_are_reported(read):
    with pytest.warns(SeedTopicWarning, match="1 rows have no id"):
        assert read('{"id": "x", "text": "a"}\n{"text": "b"}', "a.jsonl")[0] == ["x", "2"]
    with pytest.warns(SeedTopicWarning, match="have lost digits"):
        read("id,text\n1.23457E+18,a\n")


def test_repeated_ids_are_kept_with_a_warning(read):
    with pytest.warns(SeedTopicWarning, match="repeat an earlier id"):
        assert read("id,text\n1,a\n1,b\n") == (["1", "1"], ["a", "b"])


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "key;body\n1;x\n", {}, "no column 'text'; found 'key', 'body'.*--text-column"),
        ("a.csv", "id,text\n1,x\n", {"id_column": "key"}, "no column 'key'.*--id-column"),
        ("a.csv", "id,type,body\n1,text,x\n2,text,y\n", {}, "no column 'text'; found 'id', 'type', 'body'"),
        ("a.csv", f'Export;\n;\nkey;body\n1;"{"so " * 50}, a, b, c\nd, e, f, g"', {}, "found 'key', 'body'"),
        ("a.csv", ",type,body\n0,text,x\n1,image,y\n", {}, "no column 'text'; found 'type', 'body'"),
        ("a.csv", ",body\n0,text\n1,y\n", {}, "no column 'text'; found 'body'"),
        ("a.csv", "type,body\n\ntext,x\n\nimage,y\n", {}, "found 'type', 'body'"),
        ("a.csv", "body\nmail\ntext\nphone\n", {}, "found 'body'.*If row 3 is the header"),
        ("a.csv", 'id,text\n1,"never\n2,wrong\n3,15"\n', {}, "starts on line 2.*take in the rows below"),
        ("a.csv", 'id,text\nT-09,"never\nT-10,15"\n', {}, "starts on line 2.*take in the rows below"),
        ("a.csv", "text,text\nx,y\n", {}, "2 columns are named 'text'"),
        ("a.csv", 'Title\nid,text\n1,"x\ny"\n2,a, b\n', {}, "line 5 has 3 cell"),
        ("a.csv", "id,text\n1,broken\nline\n", {}, "line 3 has 1 cell"),
        ("a.csv", 'id,text\n1,x\n2,"open\n3,y\n', {}, "starts on line 3"),
        ("a.csv", "id,text\n", {}, "no documents"),
        ("a.csv", "", {}, "is empty"),
        ("a.csv", "text\nü\n", {"encoding": "ascii"}, "--encoding"),
        ("a.csv", "text\nx\n", {"encoding": "klingon"}, "--encoding"),
        ("a.csv.gz", gzip.compress(b"text\nx\n", mtime=0)[:-6], {}, "ended before"),
        ("a.jsonl", '{"text": "x"}\n{"text": \n', {}, "line 2 is not valid JSON"),
        ("a.jsonl", '["x"]\n', {}, "line 1 is not a JSON object"),
        ("a.jsonl", '{"text": ["x"]}\n', {}, "line 1: 'text' holds a list"),
        ("a.jsonl", '{"body": "x"}\n', {}, "no column 'text'; found 'body'"),
        ("a.docx", "x", {}, "ends in .csv"),
    ],
)
def test_mistakes_name_the_file_and_the_cause(read, name, content, options, message):
    with pytest.raises(SeedTopicError, match=f"{name}.*{message}"):
        read(content, name, **options)
