"""Where a seed is found, and how `check` says that it was read."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from seedtopic import Dataset, SeededTopicModel
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.patterns import find_patterns
from seedtopic.core.text.rules import TextRules


def found(seeds, documents, rules=None, **options):
    """For each seed, how often each document holds it."""
    rules = rules or TextRules()
    terms = Seeds.parse({"topic": seeds}, rules.edition).terms
    counts = Dataset(documents, **options).counts(rules, find_patterns(terms, rules))
    columns = dict(zip(counts.words, counts.matrix.toarray().T.tolist(), strict=True))
    return [columns.get(term, [0] * len(counts)) for term in terms]


@pytest.mark.parametrize(
    ("seed", "matching", "others"),
    [
        (
            ".NET",
            ["a .NET app", "(.net)", "ASP.NET", "使用.net"],
            ["a fishing net", "example.net", "so...net", "a .network"],
        ),
        ("A+", ["blood A+, please"], ["a cat", "a+b", "extra+"]),
        ("O-", ["type O-."], ["O dear", "o-ring"]),
        ("#fail", ["so #FAIL!", "#a#fail"], ["I fail", "#failure", "see https://x.org/#fail"]),
        ("#fail*", ["#failure"], ["failure"]),
        ("fail", ["#fail"], ["#failure"]),
        ("@united", ["@United hi", ".@united"], ["united we stand", "me@united.com"]),
        ("$AAPL", ["buy $aapl"], ["aapl"]),
        ("😡", ["so angry😡😡 now", "😡"], ["so happy 😀"]),
        ("❤️", ["I ❤ it", "I ❤️ it"], ["I like it"]),
        ("👩‍🔬", ["a 👩‍🔬 here"], ["a 👩 here"]),
        (":(", ["late :("], ["late: (again)"]),
        ("IT", ["ask IT.", "IT-support", "IT部门"], ["it is", "It is", "ITEM"]),
        ("=Apple Watch", ["my Apple  Watch's strap"], ["an apple watch"]),
        ("=Café", ["Cafe\u0301"], ["café"]),
        ("VPN", ["vpn", "VPN"], ["vpns"]),
        ("covid", ["COVID-19 test", "covid"], ["covidiot"]),
        ("covid test", ["COVID-19 test"], ["test covid"]),
        ("COVID-19", ["covid-19", "Covid 19"], ["covid"]),
        ("gpt 4", ["GPT-4"], ["GPT-3"]),
        ("2291", ["invoice-2291"], ["invoice-22910"]),
        ("Straße", ["STRASSE", "straße"], ["strase"]),
        ("strass*", ["Straßen"], ["stras"]),
        ("οδοσ", ["ΟΔΟΣ"], ["οδο"]),
        ("sınır", ["SINIR", "Sınır"], ["sinir", "SİNİR"]),
        ("ENTITY/Işık", ["ENTITY/Işık"], ["ENTITY/ışık"]),
        ("Işık", ["ışık", "IŞIK"], ["isik"]),
    ],
)
def test_a_seed_matches_what_was_meant(seed, matching, others):
    [times] = found([seed], [*matching, *others])
    assert list(map(bool, times)) == [True] * len(matching) + [False] * len(others)


@pytest.mark.parametrize(
    ("seeds", "text", "expected"),
    [
        (["good", "not good"], "not good, but good", [1, 1]),
        (["card", "credit card", "credit card fee"], "credit card fee, credit card", [0, 1, 1]),
        (["credit card", "card fee"], "credit card fee", [1, 1]),
        (["univers*", "universe"], "universe university", [1, 1]),
        (["covid", "covid-19"], "covid-19 covid 19 covid", [1, 2]),
        (["net", ".NET"], ".NET net", [1, 1]),
        (["apple", "=Apple", "apple pie"], "Apple pie, Apple, apple", [1, 1, 1]),
    ],
)
def test_a_longer_seed_wins_over_one_inside_it(seeds, text, expected):
    assert found(seeds, ["other", text]) == [[0, times] for times in expected]


PHRASES = st.lists(st.sampled_from(["aa", "bb"]), min_size=1, max_size=3).map(tuple)


@given(
    st.lists(PHRASES, min_size=1, max_size=4, unique=True),
    st.lists(st.lists(PHRASES), min_size=1, max_size=3),
)
def test_counts_agree_with_a_plain_search(phrases, documents):
    documents, expected = [sum(parts, ()) for parts in documents], []
    for words in documents:
        spans = [
            (p, at, at + len(p)) for p in phrases for at in range(len(words)) if words[at : at + len(p)] == p
        ]
        free = (p for p, a, b in spans if not any(q != p and c <= a and b <= d for q, c, d in spans))
        expected.append(Counter(free))
    times = found(list(map(" ".join, phrases)), list(map(" ".join, documents)))
    assert times == [[counter[phrase] for counter in expected] for phrase in phrases]


def test_exact_case_in_token_lists_and_matrices():
    seeds, expected = ["IT", "#fail"], [[1, 0], [0, 2]]
    assert found(seeds, [["IT", "it", None], ["#Fail", "#fail", "fail"]]) == expected
    assert found(seeds, ["IT it", "#Fail #fail fail"], TextRules(tokens="whitespace")) == expected
    matrix = sparse.csr_array([[1, 3, 0], [0, 1, 2]])
    assert found(seeds, matrix, vocabulary=["IT", "it", "#fail"]) == expected


def test_a_stem_can_be_a_seed():
    model = SeededTopicModel({"school": ["univers"], "tech": ["databas"]}, stem=True, unseeded=0)
    texts = ["the university library", "our database index", "universities", "databases"]
    assert model.fit_predict(texts).tolist() == ["school", "tech"] * 2


def test_such_seeds_work_from_fit_to_saved_model(tmp_path):
    texts = ["IT fixed the printer", "it was cold 🍲", "IT printer", "cold 🍲 lunch", "lunch", "spam IT"]
    SeededTopicModel({"help": ["IT", "–spam"], "food": ["🍲"]}, config="seed-match").fit(texts).save(tmp_path)
    model = SeededTopicModel.load(tmp_path)
    assert model.predict(["IT", "it", "🍲", "IT spam 🍲"]).tolist() == ["help", "", "food", "food"]
    explained = SeededTopicModel(model.seeds, unseeded=0).fit(texts).explain("it is IT, IT 🍲")
    assert [span.text for span in explained] == ["IT", "IT", "🍲"]


def test_a_model_of_an_earlier_format_reads_as_it_did():
    seeds = ["IT", ".NET", "–spam", "covid", "straße", "good", "not good"]
    times = found(seeds, ["it net spam covid-19 strasse not good"], TextRules(edition=1))
    assert times == [[1], [1], [1], [0], [0], [1], [1]]
    assert TextRules("es", stem=True, edition=1).keys(["trabajo"]) == ["trabajo"]
    assert TextRules("es", stem=True).keys(["trabajo"]) == ["trabaj~"]
    assert find_patterns(["印度"], TextRules("zh", "segments", edition=1)) == {"印度": ["*印度*"]}


def test_check_says_how_each_seed_was_read(run, tmp_path):
    forms = [f"pay{letter}" for letter in "abcdefghijklmn"]
    texts = ["send e-mail to IT", "spam, not good", "COVID-19 and .NET", "credit cards #failed", *forms]
    (tmp_path / "docs.txt").write_text("\n".join(texts))
    seeds = ["E-mail", "IT", "–spam", "good", "Not good", "covid", ".NET", "credit card*", "pay*", "#fail*"]
    (tmp_path / "seeds.json").write_text(json.dumps({"topic": seeds}))
    lines = run("check", tmp_path / "docs.txt", "--seeds", tmp_path / "seeds.json").out.splitlines()[1:11]
    assert [line.split("  ")[-1] for line in lines] == [
        "read as 'e mail'",
        "read as 'IT' in this letter case only",
        "read as a negative seed, which rules the topic out",
        "missing: it never occurs outside a longer seed",
        "1",
        "matches: covid-19",
        "1",
        "matches: cards",
        f"matches: {', '.join(forms[:12])} and 2 more; too common to mark one topic",
        "matches: #failed",
    ]
