import pytest

from seedtopic import SeedTopicError, SeedTopicWarning
from seedtopic.core.seeds import Seeds, read_seeds
from seedtopic.core.text.vocabulary import Vocabulary

VOCABULARY = Vocabulary(["invoice", "parcel", "refunds"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_order_and_spelling_are_kept(tmp_path, encoding):
    path = tmp_path / "seeds.json"
    path.write_text('{"Z": ["Gebühr", "GEBÜHR", "a"], "A": ["b", ""]}', encoding=encoding)
    assert list(read_seeds(path).items()) == [("Z", ["Gebühr", "a"]), ("A", ["b"])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": ["x"],\n"b": [y]}', "line 2 is not valid JSON"),
        ('{"a": ["x"], "a": ["y"]}', "'a' appears more than once"),
        ('["x"]', "must map topic names"),
        ("{}", "must map topic names"),
        ('{"a": "x"}', "Topic 'a' needs a list"),
        ('{"a": []}', "Topic 'a' needs a list"),
        ('{"a": ["x", 3]}', "Topic 'a' needs a list"),
        ('{" ": ["x"]}', "cannot name a topic"),
        ('{"\\u001b[2J": ["x"]}', "cannot name a topic"),
        ('{"unseeded-1": ["x"]}', "reserved"),
        ('{"a": ["refund*"]}', "wildcard"),
        ('{"a": ["-spam"]}', "negative"),
    ],
)
def test_mistakes_name_the_file_and_the_cause(tmp_path, text, message):
    (tmp_path / "seeds.json").write_text(text)
    with pytest.raises(SeedTopicError, match=f"seeds.json: .*{message}"):
        read_seeds(tmp_path / "seeds.json")


def test_a_shared_seed_belongs_to_each_topic():
    seeds = Seeds.parse({"a": ["Invoice", "parcel"], "b": ["parcel"]})
    assert seeds.mask(VOCABULARY).tolist() == [[1, 0], [1, 1], [0, 0]]


def test_phrases():
    seeds = Seeds.parse({"a": ["Credit  Card", "covid-19", "c++", "tax"]})
    assert seeds.phrases() == {"credit card": ["credit", "card"], "covid-19": ["covid", "19"]}


def test_a_missing_seed_is_named_with_near_matches():
    with pytest.warns(SeedTopicWarning, match=r"'billing'.*'Refund' \(close: 'refunds'\)"):
        Seeds.parse({"billing": ["invoice", "Refund"]}).report_missing(VOCABULARY)


def test_every_topic_without_a_usable_seed_is_named():
    with pytest.raises(SeedTopicError, match=r"'post' has no usable seed.*'parcel'.*'garden' has no usable"):
        Seeds.parse({"post": ["parcl"], "billing": ["invoice"], "garden": ["rose"]}).report_missing(
            VOCABULARY
        )


def test_topics_that_nothing_tells_apart_are_named():
    with pytest.warns(SeedTopicWarning, match="'a' and 'c' have the same usable seeds"):
        Seeds.parse({"a": ["invoice"], "b": ["parcel"], "c": ["Invoice", "absent"]}).report_twins(VOCABULARY)
