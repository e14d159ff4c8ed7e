"""A report carries the data that it was made from, so that it can be rendered again with more."""

import base64
import json
import zlib
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from seedtopic import __version__
from seedtopic.evaluation.report.page import render

# Users' text cannot fake these marks, because its angle brackets are escaped.
_START, _END = "<!-- evaluation -->", "<!-- /evaluation -->"


def report_page(content: dict[str, Any]) -> str:
    packed = base64.b64encode(zlib.compress(json.dumps(content).encode())).decode()
    return render("report.html", packed=packed, **content)


def with_evaluation(page: str, evaluation: dict[str, Any]) -> str | None:
    """The report with this evaluation in place of any earlier one. None if the page is no report."""
    if (content := _content_of(page)) is not None:
        return report_page(content | {"evaluation": evaluation})
    # Another version's report has no data that these templates can show, only a place for the section.
    before, _, rest = page.partition(_START)
    _, has_place, after = rest.partition(_END)
    section = render("evaluation.html", evaluation=evaluation)
    return before + _START + section + _END + after if has_place else None


def _content_of(page: str) -> dict[str, Any] | None:
    stored = LexborHTMLParser(page).css_first("meta[name=seedtopic-content]")
    packed = None if stored is None else stored.attributes.get("content")
    try:
        content = json.loads(zlib.decompress(base64.b64decode(packed or "")))
    except (ValueError, zlib.error):
        return None
    return content if content["version"] == __version__ else None
