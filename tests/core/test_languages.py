"""All texts here are model-written."""

import logging
import sys
import unicodedata

import pytest

from seedtopic import SeededTopicModel, SeedTopicError, SeedTopicWarning
from seedtopic.core.text import languages
from seedtopic.core.text.segmenters import segmenter
from seedtopic.core.text.stop_lists import stop_words
from seedtopic.core.text.tokenizer import fold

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
    "ko": (
        {"결제": ["환불"], "배송": ["택배"]},
        "환불을 받은 금액이 달라요|택배가 아직 창고에 있어요|금액을 확인해 주세요|창고에서 연락이 없어요",
        "금액",
    ),
    "th": (
        {"เงิน": ["ชำระ"], "ของ": ["พัสดุ"]},
        "ฉันชำระราคาผิด|พัสดุยังอยู่ที่โกดัง|ราคานี้แพงมาก|โกดังไม่ตอบ",
        "ราคา",
    ),
    "ru": (
        {"экономика": ["зарплата"], "семья": ["свадьба"]},
        "зарплата и деньги|свадьба и дом|где же наши деньги|это новый дом",
        "деньги",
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
    assert not set(model.vocabulary_) & stop_words(language)


@pytest.mark.parametrize(
    ("sample", "code", "remark"),
    [
        ("ant bee", "en", "not detected, so English is assumed"),
        ("12 34", "en", "not detected, so English is assumed"),
        ("என் பார்சல் இன்னும் வரவில்லை", "ta", "ta (detected, with no stop words"),
        ("Пошиљка још увек није стигла, а новац ми нико није вратио", "sr", "sr (detected"),
        ("la factura está mal, el paquete llegó tarde " * 20, "es", "es (detected"),
        ("a factura está mal e o paquete non chegou á miña casa", "gl", "gl (detected"),
        ("свадьба и дом", "ru", "though it may be"),
    ],
)
def test_the_log_says_what_was_detected_and_how_surely(caplog, sample, code, remark):
    with caplog.at_level(logging.INFO):
        assert languages.detect_language(sample) == languages.language_code(code)
    assert remark in caplog.text


@pytest.mark.parametrize(
    ("code", "topical", "function_words"),
    [
        ("en", "money work war child house", "the of"),
        ("zh", "钱 工作 战争 孩子 问题 安全 人", "的 我们"),
        ("hi", "पैसा काम युद्ध बच्चा घर", "का में"),
        ("es", "dinero trabajo guerra casa estado poder tiempo", "el de"),
        ("ar", "مال عمل حرب بيت قوة زيارة", "في من"),
        ("fr", "argent travail guerre maison état voiture valeur", "le de"),
        ("bn", "টাকা কাজ যুদ্ধ বন", "এবং এই"),
        ("pt", "dinheiro trabalho guerra casa sistema apoio", "o de"),
        ("ru", "деньги работа война ребенок дом", "и на"),
        ("id", "uang bekerja perang ibu masalah", "yang dan"),
        ("de", "geld arbeit krieg zeit recht mensch", "der und"),
        ("it", "lavoro casa governo vita", "il di"),
        ("ms", "wang kerja bank anak politik", "yang dan"),
    ],
)
def test_stop_lists_hold_only_function_words(code, topical, function_words):
    assert not set(map(fold, topical.split())) & stop_words(code)
    assert set(function_words.split()) <= stop_words(code)


@pytest.mark.parametrize(("language", "package"), [("ko", "kiwipiepy"), ("th", "icu4py.breakers")])
def test_without_the_extra_a_seed_matches_inside_what_spaces_set_apart(monkeypatch, language, package):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.setattr("seedtopic.core.text.rules.segmenter", segmenter.__wrapped__)
    seeds, text, _ = CORPORA[language]
    with pytest.warns(SeedTopicWarning, match="pip install.*split at spaces"):
        assert [topic.documents for topic in SeededTopicModel(seeds).check(text.split("|")).topics] == [1, 1]


def test_without_the_extra_chinese_is_read_by_character_and_the_user_is_told(monkeypatch):
    monkeypatch.setitem(sys.modules, "rjieba", None)
    segmenter.cache_clear()
    seeds, text, _ = CORPORA["zh"]
    with pytest.warns(SeedTopicWarning, match=r"pip install '\.\[chinese\]'.*each Han character"):
        assert SeededTopicModel(seeds).fit_predict(text.split("|")).tolist() == list(seeds) * 2
    with pytest.raises(SeedTopicError, match=r"pip install '\.\[chinese\]'"):
        SeededTopicModel(seeds, language="zh").fit(text.split("|"))


@pytest.mark.parametrize(
    ("language", "seed", "matching", "others"),
    [
        ("zh", "银行", ["中国银行发布公告", "我去银行"], ["天气很好"]),
        ("zh", "印度", ["印度喜欢板球", "他是印度人"], ["雅加达在印度尼西亚"]),
        ("ja", "インド", ["インドに行く"], ["インドネシアに行く"]),
        ("ko", "배송", ["배송이 늦어요", "배송비가 비싸요"], ["날씨가 좋아요"]),
        ("ko", "인도", ["인도에 가요"], ["인도네시아에 가요"]),
        ("ko", "늦다", ["배송이 늦었어요"], ["날씨가 좋아요"]),
        ("th", "ยา", ["ฉันกินยาแล้ว"], ["ฉันอยากนอน"]),
    ],
)
def test_a_seed_matches_inside_a_longer_word_but_not_inside_a_name(language, seed, matching, others):
    model = SeededTopicModel({"topic": [seed]}, language=language)
    assert [model.check(texts).topics[0].documents for texts in (matching, others)] == [len(matching), 0]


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
