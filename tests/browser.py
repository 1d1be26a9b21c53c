"""The system's Chromium, kept from calling home."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.programs import program

FLAGS = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--no-first-run"),
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield (
            browser := playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS)
        )
        browser.close()
