import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedtopic import SeededTopicModel, SeedTopicError, SeedTopicWarning
from seedtopic.core.files.seed_files import read_seed_file, read_seeds
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.vocabulary import Vocabulary
from support import planted
from workbooks import workbook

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
        ('{"a": []}', "Topic 'a' needs a list"),
        ('{"a": ["x", null]}', "Topic 'a' needs a list"),
        ('{" ": ["x"]}', "cannot name a topic"),
        ('{"\\u001b[2J": ["x"]}', "cannot name a topic"),
        ('{"unseeded-1": ["x"]}', "reserved"),
        ('{"a": ["x"], "A ": ["y"]}', "appears more than once"),
        ('{"a": ["*"]}', "holds no word"),
        ('{"a": ["-spam"]}', "words that mark it"),
        ('{"a": ["x^lots"]}', "weight of 'x' must be a number"),
        ('{"a": {"x": 0}}', "weight of 'x' must be a number"),
        ('{"a": ["x", "-X"]}', "twice"),
    ],
)
def test_mistakes_name_the_file_and_the_cause(tmp_path, text, message):
    (tmp_path / "seeds.json").write_text(text)
    with pytest.raises(SeedTopicError, match=f"seeds.json: .*{message}"):
        read_seeds(tmp_path / "seeds.json")


def test_a_shared_seed_belongs_to_each_topic():
    seeds = Seeds.parse({"a": ["Invoice", "parcel"], "b": ["parcel"]})
    assert seeds.weights(VOCABULARY).tolist() == [[1, 0], [1, 1], [0, 0]]


def test_a_missing_seed_is_named_with_near_matches():
    with pytest.warns(SeedTopicWarning, match=r"'billing'.*'Refund' \(close: 'refunds'\)"):
        Seeds.parse({"billing": ["invoice", "Refund"]}).report_missing(VOCABULARY, VOCABULARY.words)


def test_every_topic_without_a_usable_seed_is_named():
    with pytest.raises(SeedTopicError, match=r"'post' has no usable seed.*'parcel'.*'garden' has no usable"):
        Seeds.parse({"post": ["parcl"], "billing": ["invoice"], "garden": ["rose"]}).report_missing(
            VOCABULARY, VOCABULARY.words
        )


def test_topics_that_nothing_tells_apart_are_named():
    with pytest.warns(SeedTopicWarning, match="'a' and 'c' have the same usable seeds"):
        Seeds.parse({"a": ["invoice"], "b": ["parcel"], "c": ["Invoice", "absent"]}).report_twins(VOCABULARY)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.json", '{"pay": {"credit card": 2, "refund*": 1, "spam": -1}, "no": ["007"]}'),
        ("s.json", '{"pay": "credit card^2, refund*, -spam", "no": ["007"]}'),
        ("s.yaml", "pay:\n  - credit card: 2\n  - refund*\n  - -spam\nno: [007]\n"),
        ("s.YML", "pay: credit card^2, refund*, -spam\nno: 007\n"),
        ("s.txt", "# mine\r\n\r\npay: credit card^2, refund*, -spam,\r\nno:007\r\n"),
        ("s.csv", "pay,credit card^2\npay,refund*\nno,007\n\uff30ay,-spam\n"),
        (
            "s.csv",
            "My seeds\n\nWord;Topic;Weight\ncredit card;pay;2,0\n;;\nrefund*;pay;\n'-spam;pay;\n007;no;\n",
        ),
        ("s.tsv", "topic\tseeds\npay\tcredit card^2, refund*, -spam\nno\t007\n"),
        ("s.csv", 'pay,"credit card^2, refund*, -spam"\nno,007\n'),
    ],
)
def test_every_format_gives_the_same_seeds(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert list(read_seeds(tmp_path / name).items()) == [
        ("pay", ["credit card^2", "refund*", "-spam"]),
        ("no", ["007"]),
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("s.yaml", "a: [x]\na: [y]\n", "more than once"),
        ("s.txt", "a: x\nA: y\n", "more than once"),
        ("s.csv", 'a,"x, y"\na,"z, w"\n', "more than once"),
        ("s.yaml", "a: [x]\nb: [*ing]\n", "line 2 is not valid YAML"),
        ("s.txt", "a: x\nb y\n", "line 2 has no colon"),
        ("s.csv", "a,x,2\na,y,1\n", "line 1 is not a topic and a word"),
        ("s.csv", "a,x\n,y\nb,z\n", "line 2 is not a topic and a word"),
        ("s.yaml", "a:\n  - x\n  - #slow\n", "line 3 .*'#slow' would be read as a comment"),
        ("s.yaml", "a: x, #fail, y\n", "line 1 .*'#fail'"),
        ("s.yaml", "a: [x, #fail,\n  y]\n", "line 1 .*'#fail'"),
        ("s.yaml", "a:\n  - x\n  - !spam\n", "line 3 .*'!spam' would be read as a mark"),
        ("s.yaml", "a:\n  - x\n  - &co ltd\n", "line 3 .*'&co'"),
        ("s.json", '{"a": {"x": 2, "b": ["y"]}}', "both seeds and subtopics"),
        ("s.json", '{"a/b": ["x"], "a": {"b": ["y"]}}', "'a/b' appears more than once"),
        pytest.param("s.json", '{"a":' * 50 + '["x"]' + "}" * 50, "nested too deeply", id="deep"),
        pytest.param("s.json", '{"a":' * 500_000, "nested too deeply", id="deeper"),
        pytest.param("s.yaml", "a: " + "[" * 1100 + "]" * 1100, "nested too deeply", id="deep-yaml"),
        ("s.txt", "\n", "empty"),
    ],
)
def test_mistakes_in_other_formats(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(SeedTopicError, match=f"{name}: .*{message}"):
        read_seeds(tmp_path / name)


SEED_FILES = {
    "s.json": '{\n  "a": ["x", "y"],\n  "b": ["z"]\n}\n',
    "json.txt": '{\n  "a": ["x", "y"],\n  "b": ["z"]\n}\n',
    "s.yaml": "a: [x, y]\nb: [z]\n",
    "s.csv": "topic;word\na;x\na;y\nb;z\n",
    "s.tsv": "topic\tword\na\tx\na\ty\nb\tz\n",
    "columns.csv": "a,b\nx,z\ny,\n",
    "s.txt": "a: x, y\nb: z\n",
    "my.seeds": "a: x, y\nb: z\n",
    "seeds": "a: x, y\nb: z\n",
}


@pytest.mark.parametrize("name", SEED_FILES)
def test_seeds_are_written_in_their_files_format_whatever_its_ending(tmp_path, name):
    (tmp_path / name).write_text(SEED_FILES[name])
    assert read_seed_file(tmp_path / name).format({"a": ["x", "y"], "b": ["z"]}) == SEED_FILES[name]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pay,post\nbill,box\nfee,van\n", {"pay": ["bill", "fee"], "post": ["box", "van"]}),
        ("pay;post;app\nbill;box;bug\n", {"pay": ["bill"], "post": ["box"], "app": ["bug"]}),
        ("My seeds,,\n,,\n,pay,post\n,bill,box\n,,van\n", {"pay": ["bill"], "post": ["box", "van"]}),
        ("Pay,Post\nbill,box\n", {"Pay": ["bill"], "Post": ["box"]}),
        ("pay,post\nbill*,box\n", {"pay": ["bill*"], "post": ["box"]}),
        ("pay,bill\npay,fee\nclass,term\n", {"pay": ["bill", "fee"], "class": ["term"]}),
        ("pay,bill\npost,box\n", {"pay": ["bill"], "post": ["box"]}),
        ("Pay,bill\nPost,box\nApp,bug\n", {"Pay": ["bill"], "Post": ["box"], "App": ["bug"]}),
        ("pay,bill\npost,box\npay,fee\n", {"pay": ["bill", "fee"], "post": ["box"]}),
        ("pay;bill\npost;box, van\napp;bug\n", {"pay": ["bill"], "post": ["box", "van"], "app": ["bug"]}),
        ("topic,word 1,word 2\npay,bill,fee\npost,box\n", {"pay": ["bill", "fee"], "post": ["box"]}),
    ],
)
def test_a_table_is_read_the_right_way_round(tmp_path, text, expected):
    (tmp_path / "s.csv").write_text(text)
    assert read_seeds(tmp_path / "s.csv") == expected


def test_a_table_that_reads_either_way_says_how_it_was_read(tmp_path, caplog):
    (tmp_path / "s.xlsx").write_bytes(workbook(seeds=[["pay", "post"], ["bill", "box"], [404, "van"]]))
    assert read_seeds(tmp_path / "s.xlsx") == {"pay": ["bill", "404"], "post": ["box", "van"]}
    assert "read as the topics 'pay', 'post'" in caplog.text


@pytest.mark.parametrize(
    "table",
    [
        "billing,delivery\ninvoice,parcel\n",
        "billing,invoice\ndelivery,parcel\n",
        "billing,delivery\ninvoice,parcel\nrefund,courier\n",
        "billing,delivery\ninvoice,parcel\nRefund,courier\n",
        "billing,invoice\ndelivery,parcel\nlogin,password\n",
        "billing,invoice,refund\ndelivery,parcel,courier\n",
        "billing,delivery,login\ninvoice,parcel,password\n",
    ],
)
@pytest.mark.parametrize("names_occur", [False, True])
def test_the_documents_settle_which_way_round_a_table_is(tmp_path, table, names_occur):
    (tmp_path / "s.csv").write_text(table)
    texts = [f"{text} {label * names_occur}" for text, label in zip(*planted(), strict=True)]
    topics = SeededTopicModel(tmp_path / "s.csv").check(texts).topics
    assert [(topic.topic, topic.seeds[0].seed) for topic in topics[:2]] == [
        ("billing", "invoice"),
        ("delivery", "parcel"),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.json", '{"sport": {"golf": {"putt": 2}, "sea": {"surf": ["wave", "#surf"]}}, "tax": ["vat"]}'),
        ("s.yaml", "sport:  # mine\n- golf: putt^2\n- sea:\n    surf: [wave, '#surf']  #new\ntax: vat\n"),
        ("s.csv", "topic,subtopic,word\nsport,golf,putt^2\nsport,sea/surf,wave; #surf\ntax,,vat\n"),
        ("s.txt", "sport:\n  golf: putt^2\n  sea:\n    surf: [wave, '#surf']\ntax: vat\n"),
    ],
)
def test_nested_topics_are_named_by_their_path(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    expected = {"sport/golf": ["putt^2"], "sport/sea/surf": ["wave", "#surf"], "tax": ["vat"]}
    assert read_seeds(tmp_path / name) == expected


WORDS = st.from_regex(r"-?[a-cé0-9]{1,3}( [xy])?\*?", fullmatch=True)


@given(
    st.dictionaries(
        st.from_regex(r"=?[a-cü]+( [0-9])?", fullmatch=True),
        st.lists(WORDS, unique_by=lambda w: w.strip("-")),
        min_size=1,
    ),
    st.sampled_from(list(SEED_FILES)),
)
def test_written_seeds_are_read_back(tmp_path_factory, topics, name):
    seeds = {topic: ["word^2.5", *words] for topic, words in topics.items()}
    (path := tmp_path_factory.getbasetemp() / name).write_text(SEED_FILES[name])
    path.write_text(read_seed_file(path).format(seeds), encoding="utf-8-sig")
    assert read_seeds(path) == seeds


def test_a_weight_decides_between_two_seeds():
    texts = ["ant bee", "cat", "dog", "ant", "bee"]
    for seeds, winner in (
        ({"a": ["ant^3", "cat"], "b": ["bee", "dog"]}, "a"),
        ({"a": ["ant", "cat^3"], "b": ["bee", "dog"]}, "b"),
    ):
        for config in ("seed-match", "default"):
            assert SeededTopicModel(seeds, config=config, unseeded=0).fit_predict(texts)[0] == winner


def test_a_wildcard_matches_forms_that_the_fit_never_saw():
    model = SeededTopicModel({"a": ["Refund*"], "b": ["parcel"]}).fit(
        ["refunded today", "parcel late", "refunds"]
    )
    assert model.predict(["refundable"]).tolist() == ["a"]
    assert "Refund*" in model.top_words()["a"]
    assert [span.topic for span in model.explain("refundable")] == ["a"]


@pytest.mark.parametrize("config", ["default", "seed-match", "corex"])
def test_a_negative_seed_rules_its_topic_out(config, tmp_path):
    texts = ["apple pie", "apple juice", "laptop screen", "apple iphone", "iphone screen", "laptop"]
    SeededTopicModel({"fruit": ["apple", "-iPhone"], "tech": ["laptop"]}, config=config).fit(texts).save(
        tmp_path
    )
    model = SeededTopicModel.load(tmp_path)
    assert model.transform(["apple apple pie iphone laptop"]).tolist() == [[0, 1]]
    assert model.predict(["apple pie"]).tolist() == ["fruit"]
    assert "iphone" not in model.top_words(50)["fruit"]
