import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedtopic.core.text import strings, tokenizer
from seedtopic.core.text.inputs import Input
from seedtopic.core.text.strings import Strings, concatenated, lengths_of, taken
from seedtopic.core.text.vocabulary import Vocabulary

TEXTS = st.lists(st.text("aé税😀 \0\x08\t\n\v\f\r\x0e\x1f!\xa0", max_size=12), max_size=8)


@given(TEXTS, st.data())
def test_strings_answer_as_the_list_does(texts, data):
    part = data.draw(st.slices(len(texts)))
    held, texts = pickle.loads(pickle.dumps(Strings(texts)))[part], texts[part]
    assert list(held) == [held[at - len(texts)] for at in range(len(held))] == texts
    assert lengths_of(held).tolist() == lengths_of(texts).tolist() == list(map(len, texts))
    assert list(taken(held, range(len(texts))[::-2])) == texts[::-2]
    assert list(Input(held).encoded()) == list(Input(texts).encoded()) == list(map(str.encode, texts))


def test_half_an_emoji_gives_the_same_bytes_and_length_in_both_forms():
    for texts in (["a\ud83d"], Strings(["a\ud83d"])):
        assert (list(Input(texts).encoded()), lengths_of(texts).tolist()) == ([b"a?"], [2])


@pytest.mark.parametrize(("most", "kind"), [(100, Strings), (10, list)])
def test_parts_stay_in_arrow_while_one_array_can_hold_them(monkeypatch, most, kind):
    monkeypatch.setattr(strings, "_MOST_BYTES", most)
    whole = concatenated([Strings(["one", "two"]), Strings([]), Strings(["three"])])
    assert (type(whole), list(whole)) == (kind, ["one", "two", "three"])
    assert concatenated([Strings(["one"]), ["two"]]) == ["one", "two"]


@given(TEXTS, st.integers(0, 8))
def test_texts_are_cut_where_python_splits_their_bytes(texts, first):
    tokens = tokenizer.tokenize(Strings(texts).array[first:], tokenizer.keep_whole)
    words = [tokens.words[id] for id in tokens.ids]
    found = [words[start:stop] for start, stop in zip(tokens.offsets, tokens.offsets[1:], strict=False)]
    assert found == [[tokenizer.fold(p.decode()) for p in text.encode().split()] for text in texts[first:]]


@pytest.mark.parametrize("times", [1, 20], ids=["few", "many"])
def test_words_are_found_in_a_vocabulary(times):
    vocabulary = Vocabulary(["tax", "café", *"abcdefghijklmnopqrst", "tax"])
    assert vocabulary.find_all(["café", "cafe", "tax", "a"] * times).tolist() == [1, -1, 22, 2] * times
