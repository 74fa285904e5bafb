"""A real browser, and two nights of pages whose text, titles and URLs are full of markup."""

import html
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from etl.render.chromium import find_chromium
from tests.quality.runs import story

MARKUP = "</title></summary>\"'><img/src=x/onerror=alert(1)><script>alert(2)</script>{{7*7}}"
INJECTED = "script, img, [onerror]"
URLS = [f"https://broken.example/{n}?{MARKUP}" for n in range(2)]


def run_two_nights(night, **options):
    """On the second, broken.example collapses and one of its pages is empty."""
    escaped = html.escape(MARKUP)
    steady = {"https://steady.example/": story("steady")}
    night(steady | {url: story(url, 6, escaped) for url in URLS}, **options)
    teaser = story("teaser", 1, escaped, f"<p>The notice on the harbour wall read {escaped} and nothing more.</p>")
    teaser = teaser.replace("<article>", f"<article><h1>{escaped}</h1>")
    night(steady | {URLS[0]: teaser, URLS[1]: "<p></p>"}, **options)


@contextmanager
def browser_page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        # An emulated colour scheme would win over that of the page around a frame.
        page = browser.new_page(viewport={"width": 1400, "height": 900}, color_scheme="null")
        page.set_default_timeout(120_000)
        yield page
        browser.close()
