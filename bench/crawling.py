"""The figures of docs/crawling.md, and of archives over http.

python -m bench.crawling rate [PAGES] [READER]    a crawl beside the same URLs as a list
python -m bench.crawling growth                   seconds and memory at 2,000 and 20,000 pages
python -m bench.crawling remote [SET]             a WARC over http beside the local file
python -m bench.crawling mirror URL               what a crawl of a site on loopback misses of `wget --mirror`
"""

import asyncio
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from aiohttp import web

from bench.measuring import CORPUS, PAGECUT, measure, new_home
from etl.web.scopes import crawled_form
from tests.support.commands import free_port, wait_for
from tests.support.pages import paragraphs
from tests.support.rows import query

LIVE = ("--allow-private", "--host-delay", "0")


def page(number, count):
    """A menu that all pages share, eight pages below it, and a few links across the site."""

    def links(numbers):
        return "".join(f'<li><a href="/{each}">{paragraphs(each, 1)[0][:40]}</a>' for each in numbers if each < count)

    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs(number, 12))
    below, across = range(8 * number + 1, 8 * number + 9), (number * step % count for step in (7, 31, 127, 509))
    menu = "".join(f'<li><a href="/{each}"><span>Section {each}</span></a>' for each in range(100))
    return (
        f'<!doctype html><html lang="en"><title>Report {number}</title><nav><ul>{menu}</ul></nav>'
        f"<article><h1>Report {number}</h1>{body}</article><aside><ul>{links([*below, *across])}</ul></aside>"
    )


@contextmanager
def serving(answer):
    """Gives the origin of a server in a process of its own."""
    port, ready = free_port(), multiprocessing.Event()

    async def serve():
        runner = web.ServerRunner(web.Server(answer))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        ready.set()
        await asyncio.Event().wait()

    server = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(serve()))
    server.start()
    try:
        wait_for(ready.is_set)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()


def made_site(count):
    pages = {f"/{number}": page(number, count) for number in range(count)}

    async def answer(request):
        html = pages.get(request.path)
        return web.Response(text=html, content_type="text/html") if html else web.Response(status=404)

    return serving(answer)


def run(*arguments, pages=None, memory=False):
    with new_home():
        measured = measure(PAGECUT, "run", *arguments, *LIVE, memory=memory)
        assert pages is None or query("SELECT count(*) FROM pages") == [(pages,)]
        return measured


def rate(count="2000", reader="browser"):
    count = int(count)
    with made_site(count) as origin, tempfile.NamedTemporaryFile("w", suffix=".txt") as urls:
        print(*(f"{origin}/{number}" for number in range(count)), sep="\n", file=urls, flush=True)
        listed = run(urls.name, "--reader", reader, pages=count).seconds
        crawled = run(f"{origin}/0", "--crawl", "--reader", reader, pages=count).seconds
    print(f"{reader}: list {count / listed:.1f}, crawl {count / crawled:.1f} pages a second: {listed / crawled:.0%}")


def growth():
    for count in (2000, 20_000):
        with made_site(count) as origin:
            measured = run(
                f"{origin}/0", "--crawl", "--reader", "markup", "--max-pages", count, pages=count, memory=True
            )
        peak = max(map(sum, measured.samples))
        print(f"{count} pages: {measured.seconds / count * 1000:.1f} ms a page, {peak:.0f} MB at the peak", flush=True)


def remote(name="press"):
    path, sent = CORPUS / f"{name}.warc.gz", multiprocessing.Value("q")

    async def answer(request):
        sent.value += len(range(*request.http_range.indices(path.stat().st_size)))
        return web.FileResponse(path)

    with serving(answer) as origin:
        local, ranged = (run(source, "--reader", "markup").seconds for source in (path, f"{origin}/{path.name}"))
    times_fetched = sent.value / path.stat().st_size
    print(f"local {local:.1f} s, http {ranged:.1f} s: {ranged / local:.2f}x; {times_fetched:.2f}x the bytes")


def mirror(url):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["wget", "--quiet", "--mirror", "--no-parent", "--no-host-directories", url], cwd=folder)
        files = (file for file in Path(folder).rglob("*") if file.is_file() and b"<html" in file.read_bytes()[:2000])
        origin = "/".join(url.split("/")[:3])
        wanted = {plain(canonical(file) or f"{origin}/{file.relative_to(folder)}") for file in files}
    with new_home():
        subprocess.run([PAGECUT, "run", url, "--crawl", *LIVE, *sys.argv[3:]])
        found = {plain(each) for [each] in query("SELECT url FROM pages")}
        twice = query("SELECT array_agg(url) FROM corpus GROUP BY text HAVING count(*) > 1")
        in_corpus = [plain(each) for [each] in query("SELECT url FROM corpus")]
    print(f"wget finds {len(wanted)} pages, and pagecut {len(wanted & found)} of them; missed:", sorted(wanted - found))
    print(f"{len(in_corpus)} in the corpus; twice by text: {twice}; by address: {len(in_corpus) - len(set(in_corpus))}")


def canonical(file):
    """wget keeps a WordPress post under its short link and each link to reply, too."""
    stated = re.search(r'rel="canonical" href="(http://127[^"]+)', file.read_text(errors="replace"))
    return stated and stated[1]


def plain(url):
    return (crawled_form(url) or url).replace("/index.html", "/")


if __name__ == "__main__":
    os.environ["no_proxy"] = "*"
    part, *given = sys.argv[1:]
    {each.__name__: each for each in (rate, growth, remote, mirror)}[part](*given[: 1 if part == "mirror" else None])
