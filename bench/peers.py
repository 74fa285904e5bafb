"""What a user would write instead of pagecut, in two processes: `python -m bench.peers RECIPE INPUT`."""

import json
import multiprocessing
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

from fastwarc.warc import ArchiveIterator, WarcRecordType

PROCESSES = 2


def responses(warc: str) -> Iterator[tuple[str, str, Callable[[], bytes]]]:
    with open(warc, "rb") as file:
        for record in ArchiveIterator(file, record_types=WarcRecordType.response):
            yield record.headers["WARC-Target-URI"], record.http_headers.get("Content-Type", ""), record.reader.read


def own_pages(warc: str, share: int) -> Iterator[bytes]:
    pages = (read for _, content_type, read in responses(warc) if "html" in content_type)
    return (read() for number, read in enumerate(pages) if number % PROCESSES == share)


def trafilatura(warc: str, share: int) -> None:
    from trafilatura import extract

    for html in own_pages(warc, share):
        print(extract(html, with_metadata=True, output_format="json"))


def resiliparse(warc: str, share: int) -> None:
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.encoding import bytes_to_str, detect_encoding

    for html in own_pages(warc, share):
        print(json.dumps(extract_plain_text(bytes_to_str(html, detect_encoding(html)), main_content=True)))


def playwright(source: str, share: int) -> None:
    """The headless shell with scripts off and a context for each page, then trafilatura. Takes a WARC or a list."""
    from playwright.sync_api import Error, sync_playwright
    from trafilatura import extract

    if source.endswith(".txt"):
        with open(source) as lines:
            held, urls = None, lines.read().splitlines()
    else:
        held = {url: {"content_type": kind, "body": read()} for url, kind, read in responses(source)}
        urls = [url for url, response in held.items() if "html" in response["content_type"]]

    def answer(route) -> None:
        response = held.get(
            url if route.request.is_navigation_request() and not route.request.frame.parent_frame else route.request.url
        )
        route.fulfill(**response) if response else route.abort()

    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium-headless-shell"),
            args=["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*"],
        )
        for url in urls[share::PROCESSES]:
            with browser.new_context(java_script_enabled=False) as context, suppress(Error):
                page = context.new_page()
                if held:
                    page.route("**/*", answer)
                page.goto(url, timeout=10_000)
                print(extract(page.content(), with_metadata=True, output_format="json"))


if __name__ == "__main__":
    recipe = {each.__name__: each for each in (trafilatura, resiliparse, playwright)}[sys.argv[1]]
    with multiprocessing.get_context("fork").Pool(PROCESSES) as pool:
        pool.starmap(recipe, [(sys.argv[2], share) for share in range(PROCESSES)], chunksize=1)
