"""Inputs of any size from the corpus: as a larger archive, or as sites on loopback."""

import asyncio
import multiprocessing
import os
import random
import re
import socket
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlsplit

from aiohttp import web
from yarl import URL
from zlib_ng import gzip_ng

from bench.measuring import CORPUS
from etl.records.archive import Archive
from etl.records.capture import Resource
from etl.sources.warc_files import WarcFile
from etl.web.charset import decode
from etl.web.media import is_html

_SENTENCES = re.compile(r"(?<=>)([^<>{}=]{40,})(?=<)")
_ORIGIN = re.compile(rb"""(?:https?:|(?<=["'(=]))//([\w.-]+\.[a-zA-Z]{2,})(?::\d+)?""")


def contents(name: str) -> Iterator[Resource]:
    with closing(WarcFile(Archive(str(CORPUS / f"{name}.warc.gz")))) as file:
        yield from (file.read(entry) for entry in list(file.entries()))


def pages(name: str) -> list[Resource]:
    return [each for each in contents(name) if is_html(each.content_type, each.body)]


def large_archive(count: int) -> Path:
    """The pages of `news` and `snippets`, again and again on new hosts with their words shuffled. Kept for reuse."""
    path = Path(tempfile.gettempdir(), f"pagecut-bench-{count}.warc.gz")
    if path.exists():
        return path
    originals = [(p.url, _SENTENCES.split(decode(p.body, p.content_type))) for p in pages("news") + pages("snippets")]
    generator = random.Random(0)
    generator.shuffle(originals)
    with path.with_suffix(".new").open("wb") as file:
        for number, (url, parts) in enumerate(islice(cycle(originals), count)):
            parts = parts.copy()
            parts[1::2] = [" ".join(generator.sample(w := part.split(" "), len(w))) for part in parts[1::2]]
            block = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n" + "".join(parts).encode()
            head = (
                f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Date: 2024-01-01T00:00:00Z\r\n"
                f"WARC-Target-URI: {url.replace('://', f'://n{number // len(originals)}.', 1)}\r\n"
                f"WARC-Record-ID: <urn:uuid:{uuid.UUID(int=number)}>\r\nContent-Length: {len(block)}\r\n\r\n"
            )
            file.write(gzip_ng.compress(head.encode() + block + b"\r\n\r\n", 2))
    return path.with_suffix(".new").rename(path)


@contextmanager
def loopback_sites(name: str) -> Iterator[list[str]]:
    """Serve a set with a loopback address for each host, and yield its pages' URLs.

    References to other hosts are rewritten to one more address, which answers 404. It is also the proxy for any
    reference that the rewriting misses, so that nothing leaves the machine.
    """
    held = list(contents(name))
    hosts = sorted({urlsplit(each.url).hostname or "" for each in held})
    addresses = {host.encode(): f"127.1.{n // 250}.{n % 250 + 1}" for n, host in enumerate(hosts)}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def local(match: re.Match[bytes]) -> bytes:
        address = addresses.get(match[1].lower())
        return f"http://{address}:{port}".encode() if address else f"http://127.0.0.1:{port}/".encode() + match[1]

    served, urls = {}, []
    for each in held:
        url = _ORIGIN.sub(local, each.url.encode(), 1).decode()
        is_page = is_html(each.content_type, each.body)
        body = _ORIGIN.sub(local, each.body) if is_page or "css" in each.content_type else each.body
        served[URL(url).with_fragment(None).human_repr()] = (body, each.content_type)
        urls += [url] if is_page and url.startswith("http://127.") else []

    everywhere = ["127.0.0.1", *addresses.values()]
    ready = multiprocessing.Event()
    server = multiprocessing.get_context("fork").Process(
        target=lambda: asyncio.run(_serve(served, everywhere, port, ready))
    )
    server.start()
    proxy = f"http://127.0.0.1:{port}"
    try:
        ready.wait(60)
        with patch.dict(os.environ, http_proxy=proxy, https_proxy=proxy, no_proxy=",".join(everywhere)):
            yield urls
    finally:
        server.kill()


async def _serve(served: dict[str, tuple[bytes, str]], addresses: list[str], port: int, ready) -> None:
    async def answer(request: web.BaseRequest) -> web.Response:
        if found := served.get(request.url.human_repr()):
            return web.Response(body=found[0], headers={"Content-Type": found[1]})
        return web.Response(status=404)

    await asyncio.get_running_loop().create_server(web.Server(answer, access_log=None), addresses, port)
    ready.set()
    await asyncio.Event().wait()
