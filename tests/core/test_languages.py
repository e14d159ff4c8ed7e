"""All texts here are model-written."""

import sys
import unicodedata

import pytest

from seedtopic import SeededTopicModel, SeedTopicError, SeedTopicWarning
from seedtopic.core.text import languages

CORPORA = {
    "de": (
        {"Geld": ["Gebühr"], "Post": ["Paket"]},
        "Die Gebühr auf der Rechnung ist zu hoch|Das Paket ist nicht mit dem Boten gekommen|"
        "Die Rechnung ist falsch|Ich warte auf den Boten",
        "rechnung",
    ),
    "zh": (
        {"账单": ["发票"], "快递": ["包裹"]},
        "我的发票金额不对|包裹还在仓库里|这个金额太高了|仓库没有发货",
        "金额",
    ),
    "ja": (
        {"請求": ["請求書"], "配送": ["荷物"]},
        "請求書の金額が違います|荷物が倉庫にあります|この金額は高いです|倉庫から届きません",
        "金額",
    ),
    "hi": (
        {"बिल": ["भुगतान"], "डाक": ["पार्सल"]},
        "भुगतान की राशि गलत है|पार्सल गोदाम में है|यह राशि ज़्यादा है|गोदाम से कुछ नहीं आया है",
        "राशि",
    ),
}


@pytest.mark.parametrize("language", CORPORA)
def test_default_options_find_the_language_and_the_topics(language, tmp_path):
    seeds, text, word = CORPORA[language]
    texts = unicodedata.normalize("NFD", text).split("|")
    SeededTopicModel(seeds).fit(texts).save(tmp_path)
    model = SeededTopicModel.load(tmp_path)
    assert model.language_ == language
    assert model.predict(texts).tolist() == list(seeds) * 2
    assert word in model.vocabulary_
    assert not set(model.vocabulary_) & languages.stop_words(language)


def test_a_few_words_are_taken_for_english():
    assert languages.detect_language("ant bee") == languages.detect_language("") == "en"


def test_without_the_extra_chinese_is_read_by_character_and_the_user_is_told(monkeypatch):
    monkeypatch.setitem(sys.modules, "rjieba", None)
    languages.segmenter.cache_clear()
    seeds, text, _ = CORPORA["zh"]
    with pytest.warns(SeedTopicWarning, match=r"pip install '\.\[chinese\]'.*each Han character"):
        assert SeededTopicModel(seeds).fit_predict(text.split("|")).tolist() == list(seeds) * 2
    with pytest.raises(SeedTopicError, match=r"pip install '\.\[chinese\]'"):
        SeededTopicModel(seeds, language="zh").fit(text.split("|"))


def test_a_chinese_seed_matches_inside_a_longer_word():
    check = SeededTopicModel({"bank": ["银行"]}, language="zh").check(
        ["中国银行发布公告", "我去银行", "天气很好"]
    )
    assert check.topics[0].documents == 2


def test_stemming_merges_forms_under_a_real_word(tmp_path):
    texts = [
        "charges on credit cards",
        "charges again",
        "charged twice",
        "deliveries are late",
        "late delivery",
        "deliveries",
    ]
    SeededTopicModel({"pay": ["charging", "credit card"], "post": ["delivery"]}, stem=True).fit(texts).save(
        tmp_path
    )
    model = SeededTopicModel.load(tmp_path)
    assert model.vocabulary_ == ["cards", "charges", "credit", "credit card", "deliveries", "late", "twice"]
    assert model.predict(["a charge", "the delivery"]).tolist() == ["pay", "post"]
    with pytest.raises(SeedTopicError, match="no stemmer for the language 'hi'"):
        SeededTopicModel({"a": ["x"]}, language="hi", stem=True).fit(texts)


def test_technical_words_work_and_debris_stays_out():
    texts = [
        '<a href="http://x.org/page">C++</a> 2024',
        "C# on the 3rd",
        "COVID-19 www.x.org/news",
        "5G 100%",
    ]
    model = SeededTopicModel({name: [name] for name in ("c++", "c#", "covid-19", "5g")}, unseeded=0)
    assert model.fit_predict(texts).tolist() == model.topic_names_
    assert model.vocabulary_ == sorted(model.topic_names_)
