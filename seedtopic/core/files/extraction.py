"""The text of a file that is one document: plain text, a web page, a mail, a Word file or a PDF."""

import codecs
import email
import email.policy
import io
import re
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import cast
from xml.parsers.expat import ExpatError

from seedtopic.core.files.decoding import decode, ending, open_file, report_encoding
from seedtopic.core.files.encodings import guess_encoding
from seedtopic.errors import SeedTopicError, import_extra

_PLAIN_ENDING = re.compile(r"|\.(?:txt|text|md|rst|\d+)")
# Mail archives often leave the ending off.
_ENCODED_MAIL = re.compile(
    rb"(?:(?:[\w-]+:|[ \t]).*\n)*content-(?:transfer-encoding: *(?:base64|quoted)|type: *multipart)",
    re.IGNORECASE,
)
_INLINE_TAGS = ["a", "b", "em", "font", "i", "mark", "small", "span", "strong", "sub", "sup", "u"]
_LINE_END_HYPHEN = "[\x02\ufffe]"  # as PDFium marks it


def is_document(path: Path) -> bool:
    return ending(path) in _READERS or bool(_PLAIN_ENDING.fullmatch(ending(path)))


class Extractor:
    """Reads the files of one folder. Each encoding that it guesses is reported once."""

    def __init__(self, encoding: str | None) -> None:
        self._encoding = encoding
        self._reported: set[str] = set()

    def text_of(self, path: Path) -> str:
        def as_text(data: bytes) -> str:
            encoding = self._encoding or guess_encoding(data)
            text = decode(data, encoding)
            if not self._encoding and encoding not in self._reported:
                self._reported.add(encoding)
                report_encoding(f"{path}, and any later file like it,", encoding, text)
            return text

        with open_file(path) as file:
            data = file.read()
        reader = _READERS.get(ending(path), _mail if _ENCODED_MAIL.match(data[:20_000]) else None)
        return reader(data, as_text) if reader else as_text(data)


Decoder = Callable[[bytes], str]


def _web_page(data: bytes, as_text: Decoder) -> str:
    return _visible_text(as_text(data))


def _visible_text(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    page.strip_tags(["script", "style", "noscript", "template"])
    # Bold or a link inside a word must not split it.
    page.unwrap_tags(_INLINE_TAGS)
    page.merge_text_nodes()
    return "\n".join(filter(None, map(str.strip, page.text(separator="\n").splitlines())))


def _mail(data: bytes, as_text: Decoder) -> str:
    """The subject and the body, without attachments."""
    message = email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8), policy=email.policy.default)
    body, text = message.get_body(("plain", "html")), ""
    if body is not None:
        content = cast(bytes, body.get_payload(decode=True))
        try:
            text = content.decode(body.get_content_charset("ascii"))
        except (UnicodeError, LookupError):  # mail programs often name no charset, or a wrong one
            text = as_text(content)
        if body.get_content_subtype() == "html":
            text = _visible_text(text)
    return f"{message.get('subject', '')}\n{text}".strip()


def _word(data: bytes, as_text: Decoder) -> str:
    mammoth = import_extra("mammoth", "office", "reading Word files")
    try:
        page = mammoth.convert_to_html(
            io.BytesIO(data), convert_image=lambda image: [], include_embedded_style_map=False
        )
    except (zipfile.BadZipFile, OSError, KeyError, ValueError, ExpatError) as error:
        raise _unreadable("Word file", error) from None
    return _visible_text(page.value)


def _pdf(data: bytes, as_text: Decoder) -> str:
    pdfium = import_extra("pypdfium2", "office", "reading PDF files")
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            text = "\n".join(page.get_textpage().get_text_bounded() for page in document)
    except pdfium.PdfiumError as error:
        raise _unreadable("PDF", error) from None
    return re.sub(f"{_LINE_END_HYPHEN}(\r\n)?", "", text)


def _unreadable(kind: str, error: Exception) -> SeedTopicError:
    return SeedTopicError(f"it is not a readable {kind} ({error}). Save it again, with no password.")


_READERS = {".html": _web_page, ".htm": _web_page, ".eml": _mail, ".docx": _word, ".pdf": _pdf}
