"""Routes and POSTs of script-built pages, through whole runs and their replays."""

import json
import os
import socket
from pathlib import Path

import pytest
from warcio import ArchiveIterator

from etl.store.files import Store
from etl.web.sites import is_same_site
from tests.support.pages import paragraphs
from tests.support.server import Reply, Server

JSON = "{'Content-Type': 'application/json'}"


def app(script):
    return f"""<title>App</title><article id=app></article><script>
        const show = answer => answer.json().then(texts => texts.forEach(text => app.innerHTML += `<p>${{text}}</p>`));
        const post = (url, body, headers) => fetch(url, {{method: 'POST', body, headers}});
        {script}
    </script>"""


def story(number, **reply):
    return Reply(json.dumps(paragraphs(number)), content_type="application/json", **reply)


def text_of(*numbers):
    return "\n\n".join(paragraph for number in numbers for paragraph in paragraphs(number))


def sent(server):
    return [(request.method, request.path) for request in server.requests if request.method != "GET"]


def stored_warcs():
    return sorted(Path(Store().location("warc")).rglob("*.warc.gz"))


@pytest.fixture
def replay(run, query, server, tmp_path):
    """Gives the texts that a backfill makes of the fetched WARCs, without a request."""

    def texts():
        archive = tmp_path / "all.warc.gz"
        archive.write_bytes(b"".join(map(Path.read_bytes, stored_warcs())))
        server.requests.clear()
        query("TRUNCATE captures, pages, urls CASCADE")
        run(archive, reader="browser")
        assert not server.requests
        return dict(query("SELECT url, text FROM latest_pages WHERE text <> ''"))

    return texts


def test_each_route_is_a_page_of_its_own(run, query, server, replay):
    server.pages["/docs"] = Reply("", 301, headers={"Location": "/docs/"})
    server.pages["/docs/"] = app("fetch(`/${location.hash.slice(2) || 0}.json`).then(show)")
    server.pages |= {f"/{number}.json": story(number) for number in range(4)}
    urls = [server.url(path) for path in ("/docs/", "/docs/#/1", "/docs/#/2", "/docs#/3")]
    for _ in range(2):
        run(*urls, reader="browser")
        assert dict(query("SELECT url, text FROM corpus")) == {url: text_of(n) for n, url in enumerate(urls)}
    assert query("SELECT count(*) FROM captures WHERE defect IS NOT NULL") == [(0,)]
    assert replay() == {url.replace("docs#", "docs/#"): text_of(n) for n, url in enumerate(urls)}


def test_posts_fill_a_page_and_replay_by_their_bodies(run, query, server, replay):
    server.pages["/api"] = lambda request: story(int(request.body) if request.method == "POST" else 9)
    server.pages["/form"] = lambda request: story(3 if b'name="page"' in request.body else 0)
    server.pages["/again"] = Reply("", 307, headers={"Location": "/api"})
    server.pages["/see"] = Reply("", 303, headers={"Location": "/api"})
    server.pages["/"] = app(f"""(async () => {{
        const data = new FormData();
        data.set('page', 3);
        await post('/api', '1', {JSON}).then(show);
        await post('/api', '2').then(show);
        await post('/form', data).then(show);
        await post('/again', '4').then(show);
        await post('/see').then(show);
    }})()""")
    run(server.url(), reader="browser")
    expected = {server.url(): text_of(1, 2, 3, 4, 9)}
    assert dict(query("SELECT url, text FROM corpus")) == expected
    first = next(request for request in server.requests if request.method == "POST")
    assert (first.headers["Content-Type"], first.headers["Origin"]) == ("application/json", server.url(""))
    with stored_warcs()[0].open("rb") as late_warc:
        requests = (record for record in ArchiveIterator(late_warc) if record.rec_type == "request")
        assert next(requests).content_stream().read() == b"1"
    assert replay() == expected


def test_what_is_not_sent_is_recorded(run, query, server):
    server.pages["/robots.txt"] = Reply("User-agent: *\nDisallow: /barred", content_type="text/plain")
    server.pages |= {"/1.json": story(1), "/busy": Reply("", 503)}
    with Server("127.0.0.3") as other:
        other.pages["/closed"] = "without CORS headers"
        server.pages["/away"] = Reply("", 307, headers={"Location": other.url("/repeated")})
        server.pages["/"] = app(f"""
            fetch('/1.json').then(show);
            for (const url of ['/barred', '/busy', '/away', '{other.url("/foreign")}']) post(url, 'x');
            fetch('{other.url("/closed")}');
            fetch('/put', {{method: 'PUT'}});
            post('/large', 'x'.repeat(300000));
            navigator.sendBeacon('/beacon', 'x');
            new WebSocket('ws://' + location.host + '/socket');
            document.write('<form method=post action=/form></form>');
            setTimeout(() => document.forms[0].submit(), 1000);
        """)
        run(server.url(), reader="browser")
    assert sorted(sent(server)) == [("POST", "/away"), ("POST", "/busy")]
    assert sent(other) == []
    [(failed, text)] = query("SELECT failed_requests, text FROM captures JOIN pages USING (page_id)")
    assert text == text_of(1)
    names = {url.rpartition("/")[2] for url in failed.split()}
    assert names == {"barred", "busy", "away", "foreign", "closed", "put", "large", "socket", "form"}


def test_posts_are_few_and_wait_for_the_hosts_turn(run, server):
    server.pages["/"] = app("for (let n = 0; n < 30; n++) post('/api', n); app.innerHTML = 'Sent'")
    run(server.url(), reader="browser", host_delay=0.03)
    times = [request.time for request in server.requests if request.method == "POST"]
    assert len(times) == 20
    assert times[-1] - times[0] > 18 * 0.03


def test_another_origin_of_the_site_is_asked_first(run, query, server, monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest, **more: resolve("127.0.0.1", *rest, **more))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    site, api = (f"http://{name}.example.org:{server.server_port}" for name in ("www", "api"))
    agrees = {"Access-Control-Allow-Origin": site, "Access-Control-Allow-Headers": "Content-Type"}
    server.pages |= {"/open": story(1, headers=agrees), "/closed": story(2)}
    server.pages["/"] = app(f"for (const path of ['/closed', '/open']) post('{api}' + path, '1', {JSON}).then(show)")
    run(f"{site}/", reader="browser")
    assert sorted(sent(server)) == [("OPTIONS", "/closed"), ("OPTIONS", "/open"), ("POST", "/open")]
    assert query("SELECT text FROM corpus") == [(text_of(1),)]


@pytest.mark.parametrize(
    ("url", "other"),
    [
        ("https://ann.github.io/", "https://bob.github.io/"),
        ("https://a.co.uk/", "https://b.co.uk/"),
        ("https://example.org/", "http://example.org/"),
        ("http://127.0.0.1:1/", "http://127.0.0.1:2/"),
        ("https://page.invalid/", "file:///page.html"),
    ],
)
def test_what_is_another_site(url, other):
    assert not is_same_site(url, other)
