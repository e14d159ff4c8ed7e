import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedtopic import Dataset, SeedTopicError, read_labels, write_labels
from seedtopic.core.files.label_files import to_fill_in
from seedtopic.core.label_matching import topics_named
from seedtopic.core.labelled import Labelled

IDS = ["007", "7", "=1+1", "1-2", "570306133677760513", "-x"]
TEXTS = ["first text", "second text", "=cmd()", "fourth\ntext", "fifth " * 9000, "sechste Größe"]
DOCUMENTS, TOPICS = Dataset(TEXTS, IDS), ["billing", "login"]


def labelled(source, documents=DOCUMENTS):
    found = Labelled.of(source, documents, TOPICS)
    return dict(zip(found.rows.tolist(), found.topics, strict=True))


@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_labels_survive_the_round_trip(ending, tmp_path):
    labels = dict(zip(IDS, ["billing", ["login", "billing"], "other", "", "login", "LOGIN"], strict=True))
    write_labels(labels, file := tmp_path / f"labels{ending}")
    assert labelled(file) == {0: ("billing",), 1: ("login", "billing"), 2: (), 4: ("login",), 5: ("login",)}
    assert read_labels(file)["7"] == "login; billing"


def test_a_workbook_holds_only_text_and_can_be_filled_in(tmp_path):
    write_labels(to_fill_in(IDS, TEXTS), file := tmp_path / "review.xlsx")
    sheet = openpyxl.load_workbook(file).active
    assert {cell.data_type for row in sheet for cell in row[:2]} == {"s"}
    for row in range(2, 8):
        sheet.cell(row, 3, " Billing ")
    sheet.parent.save(file)
    assert labelled(file) == dict.fromkeys(range(6), ("billing",))


def test_ids_that_a_spreadsheet_changed_are_found_by_their_texts(tmp_path):
    rows = [
        "Topic;ID;Text;note",
        "billing;7;first text;",
        ";;;",
        "login;7;second text;x",
        "other;'=1+1;'=cmd();",
    ]
    rows += [
        'login;02. Jan;"fourth\r\ntext";',
        f"billing;5,70306E+17;{TEXTS[4]};",
        "login;'-x;sechste Größe;",
    ]
    (tmp_path / "labels.csv").write_text("\r\n".join(rows), "cp1252")
    expected = [("billing",), ("login",), (), ("login",), ("billing",), ("login",)]
    assert labelled(tmp_path / "labels.csv") == dict(enumerate(expected))


def test_a_list_names_the_main_topic_first():
    assert labelled({"7": ["login", "billing"], "007": [], "1-2": None}) == {0: (), 1: ("login", "billing")}


@pytest.mark.parametrize("text", ["sechste GrÃ¶ÃŸe", "sechste Gr??e", "sechste"])
def test_a_garbled_or_shortened_text_leaves_it_to_the_id(text, tmp_path):
    (file := tmp_path / "labels.csv").write_text(f"id,text,topic\n-x,{text},login\n", "utf-8-sig")
    assert labelled(file) == {5: ("login",)}


def test_labels_for_other_documents_are_refused(tmp_path):
    (file := tmp_path / "labels.csv").write_text("id,text,topic\n1,an old ticket,login\n2,another,login\n")
    with pytest.raises(SeedTopicError, match="texts beside the ids '1', '2' are not those"):
        labelled(file, Dataset(TEXTS))
    with pytest.raises(SeedTopicError, match="ids that several documents have: 'a'"):
        labelled({"a": "login"}, Dataset(TEXTS, "abcdea"))
    file.write_text("id,label\n007,login\n")
    with pytest.raises(SeedTopicError, match="no column 'topic'; found 'id', 'label'"):
        labelled(file)


@pytest.mark.parametrize("content", ["id,topic\n1,\n2,login\n", "id,my answer\n1,login\n"])
def test_a_blank_table_never_replaces_labels(content, tmp_path):
    (file := tmp_path / "review.csv").write_text(content)
    with pytest.raises(SeedTopicError, match="never replaced"):
        write_labels(to_fill_in(IDS, TEXTS), file, overwrite=True)
    assert file.read_text() == content
    file.write_text("id,topic\n1,\n")
    write_labels(to_fill_in(IDS, TEXTS), file, overwrite=True)
    assert "first text" in file.read_text("utf-8")


def test_names_that_only_look_alike_are_new_topics():
    known = ["level 1", "late_flight", "tax", "other"]
    read, new = topics_named(["level 2", "lost_luggage; fax", "Other", "unseeded-3"], known)
    assert new == ["fax", "level 2", "lost_luggage"]
    assert (read["Other"], read["unseeded-3"]) == (("other",), ())


@given(
    st.lists(st.sampled_from(["billing", "log in", "a/b", "Größe", "x; y"]), min_size=1, unique=True),
    st.sampled_from([";", "; ", " ;  "]),
    st.sampled_from([str.lower, str.upper, str.title]),
)
def test_a_cell_names_its_topics_in_order_however_it_is_typed(topics, separator, case):
    topics = ["x; y"] if "x; y" in topics else topics
    cell = case(separator.join(topics))
    assert topics_named([cell], ["billing", "log in", "a/b", "Größe", "x; y"]) == ({cell: tuple(topics)}, [])


@given(st.text(max_size=30).map(str.strip).filter(bool))
def test_any_cell_is_read_or_refused(cell):
    try:
        read, new = topics_named([cell], TOPICS)
    except SeedTopicError:
        return
    assert set(read[cell]) <= {*TOPICS, *new}
    assert all(name.strip() and name.isprintable() for name in new)
