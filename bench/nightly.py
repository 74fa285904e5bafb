"""What a night costs when nothing has changed, and whether any host is asked faster than its delay.

    python -m bench.nightly [--pages 2000] [--hosts 50] [--reader browser]

The sites are made up, lie on 127.0.0.2 and up, and refer to nothing outside themselves.
"""

import argparse
import asyncio
import multiprocessing
import os
import resource
import time
from collections import defaultdict
from functools import cache
from itertools import pairwise

import psutil
from aiohttp import web

from bench.measuring import PAGECUT, measure, new_home
from etl.paths import home
from tests.support.pages import paragraphs
from tests.support.rows import query

LATENCY = 0.1
SITES = {"etag": "ETag", "same": "no validators, same bytes", "token": "no validators, a new token each time"}
CSS = "body { margin: 0 auto; width: 60em } aside { float: right; width: 14em }" + "".join(
    f".item-{n} a {{ padding: {n % 7}px; color: #{n:03x} }}" for n in range(400)
)


@cache
def page(name):
    """About 1,300 elements, as the labelled pages of wcxb have on average."""
    menu = "".join(f'<li class="item-{n}"><a href="/{n}"><span>Section {n}</span></a></li>' for n in range(400))
    teasers = "".join(f'<div><a href="/{n}">{part[:70]}</a></div>' for n, part in enumerate(paragraphs("more", 40)))
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs(name, 14))
    return (
        f'<!doctype html><html lang="en"><title>{name}</title><link rel="stylesheet" href="/site.css">'
        f"<nav><ul>{menu}</ul></nav><aside>{teasers}</aside><article>{body}</article><footer>Harbour Review</footer>"
    )


async def serve(hosts, pipe):
    """Sends each host's address; then, whenever asked, the shortest time between two requests to one host."""
    arrivals = defaultdict(list)

    async def answer(request):
        arrivals[request.host].append(time.monotonic())
        await asyncio.sleep(LATENCY)
        kind = request.path.split("/")[1]
        if kind not in SITES:
            return web.Response(text=CSS, content_type="text/css") if kind == "site.css" else web.Response(status=404)
        if request.headers.get("If-None-Match") == '"1"':
            return web.Response(status=304)
        token = f'<input type="hidden" name="csrf" value="{os.urandom(8).hex()}">' if kind == "token" else ""
        headers = {"ETag": '"1"'} if kind == "etag" else {}
        return web.Response(text=page(request.path) + token, content_type="text/html", headers=headers)

    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    for number in range(hosts):
        await web.TCPSite(runner, f"127.0.0.{number + 2}", 0).start()
    pipe.send([f"{host}:{port}" for host, port in runner.addresses])
    while await asyncio.to_thread(pipe.recv):
        pipe.send(min(later - earlier for times in arrivals.values() for earlier, later in pairwise(times)))
        arrivals.clear()


def database_cpu():
    server = psutil.Process(int((home() / "postgres/data/postmaster.pid").read_text().split()[0]))
    return sum(sum(process.cpu_times()[:4]) for process in [server, *server.children()])


def night(arguments):
    """Seconds on the clock; CPU seconds of the command, all its children and the database; and the outcomes."""

    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) + database_cpu()

    cpu_before = cpu()
    seconds = measure(PAGECUT, "run", *arguments).seconds
    time.sleep(0.5)  # for the database to collect the processes that have ended
    counts = query(
        "SELECT count(*), status FROM outcomes WHERE run_id = (SELECT max(run_id) FROM runs) GROUP BY status"
    )
    outcomes = ", ".join(f"{count} {status}" for count, status in counts)
    return seconds, cpu() - cpu_before, outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--hosts", type=int, default=50)
    parser.add_argument("--host-delay", default="1")
    parser.add_argument("--reader", default="browser")
    parser.add_argument("--sites", nargs="+", choices=SITES, default=list(SITES))
    given = parser.parse_args()
    os.environ["no_proxy"] = "*"
    pipe, their_end = multiprocessing.Pipe()
    servers = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(serve(given.hosts, their_end)))
    servers.start()
    try:
        hosts = pipe.recv()
        print("| hosts send | night | outcomes | seconds | CPU seconds | of the first | shortest gap at a host, s |")
        print("|---|---|---|---|---|---|---|")
        for kind in given.sites:
            with new_home():
                urls = home() / "urls.txt"
                urls.write_text("".join(f"http://{hosts[n % len(hosts)]}/{kind}/{n}\n" for n in range(given.pages)))
                arguments = [urls, "--allow-private", "--host-delay", given.host_delay, "--reader", given.reader]
                first_cpu = None
                for number in (1, 2):
                    seconds, cpu, outcomes = night(arguments)
                    first_cpu = first_cpu or cpu
                    pipe.send(True)
                    figures = f"{seconds:.0f} | {cpu:.1f} | {cpu / first_cpu:.1%} | {pipe.recv():.3f}"
                    print(f"| {SITES[kind]} | {number} | {outcomes} | {figures} |", flush=True)
    finally:
        servers.terminate()


if __name__ == "__main__":
    main()
