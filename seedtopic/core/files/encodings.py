"""Tell the encoding of some bytes."""

import codecs
import re

import chardet

from seedtopic.errors import SeedTopicError

UTF_8 = "utf-8"
# Plain ASCII can pass for these by accident, and nobody exports data in them.
_NEVER_GUESSED = ("hz", "utf-7")
# On a few lines, chardet's scores differ by chance. There the encodings that people use most must win.
_HEAD_START = {
    "cp1252": 0.11,
    **dict.fromkeys(["cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"], 0.1),
    **dict.fromkeys(["iso8859-2", "mac-roman", "cp850", "cp866", "koi8-r"], 0.09),
    **dict.fromkeys(["cp874", "cp932", "cp949", "gb18030", "big5hkscs"], 0.09),
}
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]")
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]+")


def guess_encoding(sample: bytes) -> str:
    """UTF-8 with a few bad bytes is still UTF-8, so that reading it stops at the first of them."""
    # These two can pass for UTF-8.
    is_wide = sample.startswith(_WIDE_MARKS) or sample.count(b"\0") > len(sample) / 10
    is_iso_2022 = sample.isascii() and b"\x1b$" in sample
    if sample.startswith(codecs.BOM_UTF8) or (not (is_wide or is_iso_2022) and _is_mostly_utf_8(sample)):
        return UTF_8
    plain = _COLOUR_CODE.sub(b"", sample)
    guesses = chardet.detect_all(
        plain,
        ignore_threshold=True,
        max_bytes=len(plain),
        compat_names=False,
        exclude_encodings=_NEVER_GUESSED,
    )
    best = max(guesses, key=lambda guess: guess["confidence"] + _HEAD_START.get(guess["encoding"] or "", 0))
    if best["encoding"] is None:
        raise SeedTopicError("it does not look like text. If it is, name its encoding with --encoding.")
    return UTF_8 if best["encoding"] == "ascii" else best["encoding"]


def first_word_beyond_ascii(text: str) -> str:
    """It shows at a glance whether a guess was right."""
    return next((word for word in text.split() if not word.isascii()), "")[:40]


def _is_mostly_utf_8(sample: bytes) -> bool:
    """Text in another encoding hardly ever holds whole runs of valid UTF-8."""
    text = sample.decode(errors="replace")
    bad_bytes = text.count("\ufffd") - sample.count("\ufffd".encode())
    if not bad_bytes:
        return True
    runs = _BEYOND_ASCII.findall(text)
    whole_runs = sum("\ufffd" not in run for run in runs)
    return 5 * whole_runs >= len(runs) or sum(map(len, runs)) >= 3 * bad_bytes
