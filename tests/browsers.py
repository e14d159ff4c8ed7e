"""Chromium, for the tests of the report and the workbench."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
MARKUP = '<img src=x onerror="document.title=1"></svg><!-- /evaluation -->{{7*7}}'
needs_browser = pytest.mark.skipif(
    not BROWSER and not os.environ.get("SEEDTOPIC_NEEDS_BROWSER"), reason="no Chromium on the PATH"
)


@contextmanager
def launched():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=BROWSER) as browser:
        yield browser
