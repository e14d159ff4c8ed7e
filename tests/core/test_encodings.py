"""All texts here are model-written."""

import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedtopic import SeedTopicError
from seedtopic.core.files.decoding import read_text

LEGACY = {
    "cp1252": "Le colis est arrivé très abîmé, et la facture de février est erronée.",
    "cp1250": "Přepravce zásilku nedoručil a účtoval mi ještě příliš vysoký poplatek.",
    "cp1251": "Посылка так и не пришла, а деньги мне никто не вернул.",
    "koi8-r": "Посылка так и не пришла, а деньги мне никто не вернул.",
    "cp1254": "Kargom hâlâ gelmedi, müşteri hizmetleri çağrıma yanıt vermiyor ve iade yapılmadı.",
    "gbk": "我的包裹还没有送到，发票上的金额也不对。",
    "cp932": "荷物がまだ届きません。請求書の金額も違います。",
    "iso2022-jp": "荷物がまだ届きません。請求書の金額も違います。",
    "cp949": "택배가 아직 오지 않았고 청구서의 금액도 다릅니다.",
    "utf-16": "我的包裹还没有送到",
    "utf-16-le": "The parcel has not arrived.",
}


@pytest.mark.parametrize("encoding", LEGACY)
def test_another_encoding_is_read_and_named(tmp_path, caplog, encoding):
    text = f"{LEGACY[encoding]}\n" * 5
    (tmp_path / "a").write_bytes(text.encode(encoding))
    with caplog.at_level(logging.INFO):
        assert read_text(tmp_path / "a") == text
    [record] = caplog.records
    assert text.encode(encoding).decode(record.args[1]) == text


@pytest.mark.parametrize(
    "text", ["It didn\u2019t come", "qualità: città, caffè", "a: café", "topic: niño, año", "20°C, 5€ or £4"]
)
def test_a_few_words_from_windows_are_read_as_typed_and_shown(tmp_path, caplog, text):
    (tmp_path / "a").write_bytes(text.encode("cp1252"))
    assert read_text(tmp_path / "a") == text
    assert "as cp1252, which is a guess" in caplog.text
    assert next(word for word in text.split() if not word.isascii()) in caplog.text


def test_utf_8_needs_no_remark_whatever_it_says_of_itself(tmp_path, caplog):
    text = '<meta charset="windows-1251">café \ufffd'
    (tmp_path / "a").write_bytes(text.encode("utf-8-sig"))
    with caplog.at_level(logging.INFO):
        assert (read_text(tmp_path / "a"), caplog.text) == (text, "")


@given(
    st.sampled_from([LEGACY["cp1252"], LEGACY["cp1251"], LEGACY["gbk"], "one café"]),
    st.integers(1, 6),
    st.sampled_from([b"\xe9", b"\x92", b"\xff", b"\xe2\x80"]),
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
)
def test_a_bad_byte_in_utf_8_is_named_by_its_line(tmp_path_factory, text, number, bad, end):
    lines = [text.encode()] * 6
    lines[number - 1] += bad
    (path := tmp_path_factory.getbasetemp() / "broken").write_bytes(end.join(lines))
    with pytest.raises(SeedTopicError, match=f"line {number}, .* is not valid utf-8"):
        read_text(path)


def test_one_good_accent_shows_that_the_bad_one_is_a_mistake(tmp_path):
    (tmp_path / "a").write_bytes("café\n".encode() + "café\n".encode("cp1252"))
    with pytest.raises(SeedTopicError, match="line 2, after 'caf', is not valid utf-8"):
        read_text(tmp_path / "a")


def test_what_is_not_text_is_refused(tmp_path):
    (tmp_path / "a").write_bytes(bytes(range(256)) * 8)
    with pytest.raises(SeedTopicError, match="does not look like text"):
        read_text(tmp_path / "a")
