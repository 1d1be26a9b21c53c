"""Play the demo as a newcomer would, and make the README's picture of it.

python -m benchmarks.screenshot
"""

import tempfile
import time

from playwright.sync_api import expect

from tests.browser import chromium
from tests.conftest import ROOT
from tests.server import COMMAND, Server, eventually, free_port

ANSWERS = 12


def answer(page):
    page.locator("#desk:not([aria-busy]) :is(article, #done:not([hidden]))").wait_for()
    if not page.locator("article").count():
        return
    result = page.locator("dt:text-is('Simulated lab result') + dd").inner_text()
    if (button := page.locator(f"button[data-label='{result}']")).count():
        button.click()
    else:
        page.keyboard.type(f"n{result}\n")
        if page.locator("#near").is_visible():
            page.get_by_role("button", name="add the new class").click()


def main():
    port, started = free_port(), time.monotonic()
    command = [*COMMAND, "demo", "--port", str(port)]
    with tempfile.TemporaryDirectory() as folder, Server(folder, command, port=port) as demo:
        eventually(lambda: "<dt>frozen" in demo.http.get("/").text)
        print(f"the noses are posting after {time.monotonic() - started:.1f} s")
        with chromium() as browser:
            page = browser.new_page(
                viewport={"width": 1200, "height": 660}, device_scale_factor=1.5
            )
            page.goto(demo.url)
            expect(page.locator("#demo")).to_contain_text("now also meets", timeout=60_000)
            page.wait_for_timeout(15_000)
            page.get_by_role("link", name="Answer its requests").click()
            for _ in range(ANSWERS):
                answer(page)
            page.goto(demo.url)
            expect(page.locator("#demo")).to_contain_text("has died", timeout=60_000)
            expect(page.locator("#fleet")).to_contain_text("faulty", timeout=60_000)
            page.screenshot(path=ROOT / "docs/console.png")
            score = page.locator("#demo dd").first.inner_text()
            print(f"recovered to {score} after {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
