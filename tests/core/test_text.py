import weakref
from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from seedtopic import SeedTopicError
from seedtopic.core.text import counting, tokenizer
from seedtopic.core.text.inputs import Input
from seedtopic.core.text.patterns import find_patterns
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.strings import as_strings
from seedtopic.core.text.vocabulary import Preprocessing, Vocabulary


def count_words(documents, patterns, columns=None, rules=None):
    return counting.count_words(Input.of(documents, columns), rules or TextRules()).with_patterns(patterns)


def token_lists(texts):
    tokens = TextRules().tokenize(texts)
    words = [tokens.words[id] for id in tokens.ids]
    return [words[start:stop] for start, stop in zip(tokens.offsets, tokens.offsets[1:], strict=False)]


def bags(counts):
    words = counts.words
    return [{words[column]: row[column] for column in np.flatnonzero(row)} for row in counts.matrix.toarray()]


def vocabulary(texts, seeds=(), language="en", **settings):
    return (
        Preprocessing(**settings)
        .choose_vocabulary(count_words(texts, {}, rules=TextRules.choose(language, "")), seeds)
        .words
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  Refund,please!\n", ["refund", "please"]),
        ("cafe\u0301 CAFÉ \ufb01n", ["café", "café", "fin"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("C++, c# and 5G; music#tag", ["c++", "c#", "and", "5g", "music", "tag"]),
        ("see https://example.org/a-b?c=d now<br/>then&amp;so", ["see", "now", "then", "so"]),
        ("no\u00a0break\u3000wide\u2028line", ["no", "break", "wide", "line"]),
        ("Rech\u00adnung", ["rechnung"]),
        ("退款ok", ["退", "款", "ok"]),
        ("half \ud83d emoji", ["half", "emoji"]),
        ("\x1b[1;32mgreen\x1b[0m", ["green"]),
        ('<p class="x y">Caf&eacute;<!-- no --><style>p {color: red}</style></p>', ["café"]),
        ("a <b and c> d", ["a", "b", "and", "c", "d"]),
        ("COVID-19, well-known 2020-01", ["covid-19", "well", "known", "2020", "01"]),
        ("ENTITY/Hidden_Markov_model_(AI) Yes", ["ENTITY/Hidden_Markov_model_(AI)", "yes"]),
        ("İSTANBUL ΟΔΟΣ", ["istanbul", "οδος"]),
        ("covid-19-related &#" + "9" * 5000 + ";", ["covid-19", "related", "9" * 5000]),
        ("?!", []),
        (None, []),
    ],
)
def test_tokens(text, expected):
    assert token_lists(["before", text, "after"]) == [["before"], expected, ["after"]]


@given(st.lists(st.text("abÜü1_ .,'\n\t", max_size=30), min_size=1, max_size=6))
def test_tokens_match_scikit_learn(texts):
    analyze = CountVectorizer(token_pattern=r"\w+").build_analyzer()
    assert token_lists(texts) == [analyze(text) for text in texts]


@pytest.mark.parametrize("times", [1, 100], ids=["few", "many"])
def test_numbers_and_single_letters_are_no_words(times):
    words, others = ["ab", "b2", "税", "c++", "2nds", "A"], ["", "42", "3rd", "é", "_a_", "½"]
    found = tokenizer.is_word(as_strings((words + others) * times))
    assert found.tolist() == ([True] * 6 + [False] * 6) * times


PARTS = [
    *"aZ1_-.,/:#+&; \0é",
    "C",
    "f",
    "++",
    "amp;",
    "#65;",
    "http://",
    "WWW.",
    "ENTITY/",
    "\x1b[1m",
    "ab-1",
]


@given(st.lists(st.lists(st.sampled_from(PARTS)).map("".join), min_size=1))
@example(["C++ F# Covid-19 a&amp;b http://a.b WWW.a.b ENTITY/A_b \x1b[1mred café --- Don't"])
def test_arrow_splits_as_the_rules_do(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokenizer, "_FEWEST_FOR_ARROW", 1)
        found = token_lists(texts)
    assert found == [
        [word for piece in text.split(" ") for word in tokenizer.split_words(piece)] for text in texts
    ]


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=6), min_size=1, max_size=6), st.integers(1, 30))
@example([["c", "a", "b"]], 30)
def test_words_and_phrases_are_counted_within_documents_whatever_the_chunks(documents, chunk_size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "_CHUNK_SIZE", chunk_size)
        counts = count_words(
            [" ".join(tokens) for tokens in documents], {"a b": ["a", "b"], "a z": ["a", "z"]}
        )
    for tokens, bag in zip(documents, bags(counts), strict=True):
        assert bag == Counter(tokens) + Counter({"a b": "".join(tokens).count("ab")})
    assert list(counts.words) == sorted(counts.words)


def test_token_lists_and_matrices_are_folded_but_not_split():
    assert bags(count_words([["New-York", "new-york"], [], None], {})) == [{"new-york": 2}, {}, {}]
    matrix = sparse.csr_array([[1, 2, 0], [0, 0, 4]])
    assert bags(count_words(matrix, {}, ["Tax", "tax", "a b"])) == [{"tax": 3}, {"a b": 4}]
    assert matrix.toarray().tolist() == [[1, 2, 0], [0, 0, 4]]


@pytest.mark.parametrize(
    ("documents", "columns", "message"),
    [
        ("one text", None, "Put a single text in a list"),
        (np.ones((2, 2)), None, "pass one column"),
        (["text", 7], None, "must be a string"),
        (["text", ["token"]], None, "mix texts and token lists"),
        (sparse.csr_array([[1]]), None, "vocabulary=words"),
        (sparse.csr_array([[1]]), ["a", "b"], "one column for each word"),
        (sparse.csr_array([[0.5]]), ["a"], "not tf-idf"),
        (sparse.csr_array([[-1]]), ["a"], "0 or more"),
    ],
)
def test_bad_input(documents, columns, message):
    with pytest.raises(SeedTopicError, match=message):
        count_words(documents, {}, columns)


def test_seeds_survive_every_filter():
    texts = ["the ticket 404 x rare shared", "the ticket shared", "the ticket green", "the ticket green"]
    assert vocabulary(texts, min_documents=2) == ["green", "shared"]
    seeds = ["404", "rare", "the", "ticket", "x"]
    assert vocabulary(texts, [*seeds, "absent"], min_documents=2, max_words=1) == sorted([*seeds, "green"])


def test_stop_words_follow_the_language():
    texts = ["the bill und rechnung", "spare"]
    assert vocabulary(texts) == ["bill", "rechnung", "spare", "und"]
    assert vocabulary(texts, language="DE-at") == ["bill", "rechnung", "spare", "the"]
    assert vocabulary(texts, language="none", extra_stop_words=["Spare"]) == [
        "bill",
        "rechnung",
        "the",
        "und",
    ]
    with pytest.raises(SeedTopicError, match=r"'german'.*da, de"):
        vocabulary(texts, language="german")


def test_patterns():
    terms = ["credit card", "e-mail", "covid-19", "c++", ".net", "refund*", "credit card*"]
    assert find_patterns(terms, TextRules()) == {
        "credit card": ["credit", "card"],
        "e-mail": ["e", "mail"],
        **{term: [term] for term in ("covid-19", "c++", ".net", "refund*")},
        "credit card*": ["credit", "card*"],
    }


def test_wildcards_count_in_texts_and_in_matrices():
    patterns = {"re*d": ["re*d"], "a_*": ["a_*"]}
    assert bags(count_words(["refund read re-do ab", "a_b"], patterns)) == [
        {"refund": 1, "read": 1, "re": 1, "do": 1, "ab": 1, "re*d": 2},
        {"a_b": 1, "a_*": 1},
    ]
    assert bags(count_words(sparse.csr_array([[2, 1]]), patterns, ["Read", "red"]))[0]["re*d"] == 3


@given(st.text("ab É<>/=&;-\n退", max_size=30))
def test_spans_spell_the_whole_text(text):
    assert "".join(piece for piece, _ in TextRules().spans(text)) == text


def test_white_space_rules_keep_each_piece_whole():
    counts = count_words(
        ["ENTITY/AI ENTITY/Ai\u00a0Well-Known <b>"], {}, rules=TextRules(tokens="whitespace")
    )
    assert list(counts.words) == ["<b>", "ENTITY/AI", "ENTITY/Ai", "well-known"]


def test_words_are_looked_up_once_and_nothing_is_kept_alive():
    counts, first, second = count_words(["ab cd"], {}), Vocabulary(["cd"]), Vocabulary(["cd", "ab"])
    assert [vocabulary.columns_of(counts).tolist() for vocabulary in (first, second)] == [[-1, 0], [1, 0]]
    columns = weakref.ref(first.columns_of(counts))
    assert columns() is first.columns_of(counts)
    del counts
    assert columns() is None
