"""What a page's scripts and stylesheets can reach, through whole runs."""

import pytest

from tests.support.pages import article, paragraphs, record, write_warc
from tests.support.server import Reply, Server

SECRET = "The salaries of the harbour board"
OPEN_TO_ALL = {"Access-Control-Allow-Origin": "*"}


def shell(script):
    """It shows an article, and after it whatever the script got hold of. It also sends that home."""
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs(1))
    return f"""<title>Shell</title><article id=app></article><script>
        app.innerHTML = {body!r};
        function got(text) {{ app.innerHTML += `<p>Got ${{text}}</p>`; fetch('/home?' + encodeURI(text)) }}
        const read = (url, options) => fetch(url, options).then(answer => answer.text()).then(got);
        {script}
    </script>"""


def protected(body, **reply):
    return lambda request: Reply(body, **reply) if request.headers["Authorization"] else Reply("Log in", 401)


@pytest.fixture
def other(monkeypatch, tmp_path):
    """Another origin, for which .netrc has a password."""
    (tmp_path / "netrc").write_text("machine 127.0.0.3 login ann password hunter2")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with Server("127.0.0.3") as running:
        yield running


@pytest.fixture
def visit(run, query):
    """Gives all the text of the shell's blocks, once its scripts have run."""

    def visit_shell(site, script, *also):
        site.pages["/"] = shell(script)
        run(site.url(), *also, reader="browser")
        [(text,)] = query(
            "SELECT string_agg(b.text, ' ') FROM blocks b JOIN pages USING (page_id) WHERE url = %s", site.url()
        )
        assert paragraphs(1)[0] in text
        assert (SECRET in text) == any("salaries" in request.path for request in site.requests)
        return text

    return visit_shell


def test_a_password_goes_only_to_the_pages_own_origin(visit, server, other):
    other.pages["/data"] = protected(SECRET, headers=OPEN_TO_ALL)
    other.pages["/data.js"] = protected(f"got({SECRET!r})", content_type="text/javascript")
    server.pages["/hop"] = Reply("", 302, headers={"Location": other.url("/data")})
    script = f"""
        read('{other.url("/data")}'); read('{other.url("/data")}', {{credentials: 'include'}}); read('/hop');
        document.write('<link rel=stylesheet href={other.url("/a.css")}>');
        document.write('<script src={other.url("/data.js")}></' + 'script>');
    """
    assert SECRET not in visit(server, script)
    assert {"/data", "/data.js", "/a.css", "/robots.txt"} == {request.path for request in other.requests}
    assert {request.headers["Authorization"] for request in other.requests} == {None}


def test_a_page_reads_its_own_origin_with_its_password(visit, other):
    other.pages["/data"] = protected(SECRET)
    assert SECRET in visit(other, "read('/data')")


def test_a_page_cannot_read_what_the_run_fetched_for_another(visit, server, other, query):
    other.pages["/report"] = protected(article(2).replace("Report 2", SECRET), headers=OPEN_TO_ALL)
    other.pages["/a.css"] = protected(SECRET, headers=OPEN_TO_ALL, content_type="text/css")
    other.pages["/styled"] = protected(article(3, head="<link rel=stylesheet href=a.css>"))
    script = f"read('{other.url('/report')}'); read('{other.url('/a.css')}')"
    assert SECRET not in visit(server, script, other.url("/report"), other.url("/styled"))
    assert query("SELECT title, missing_resources FROM pages WHERE host = '127.0.0.3' ORDER BY url") == [
        (SECRET, 0),
        ("Report 3", 0),
    ]


def test_another_origin_is_read_only_as_its_headers_allow(visit, server, other):
    def echoing(text):
        return lambda request: Reply(text, headers={"Access-Control-Allow-Origin": request.headers["Origin"]})

    other.pages |= {
        "/closed": SECRET,
        "/for-a-third": Reply(SECRET, headers={"Access-Control-Allow-Origin": "https://third.example"}),
        "/open": Reply("open", headers=OPEN_TO_ALL),
        "/moved": Reply("", 301, headers={"Location": "/target", **OPEN_TO_ALL}),
        "/target": Reply("moved", headers=OPEN_TO_ALL),
        "/echo": echoing("echo"),
        "/preflighted": echoing("preflighted"),
        "/library.js": Reply("got('library')", content_type="text/javascript"),
    }
    server.pages["/hop"] = Reply("", 302, headers={"Location": other.url("/closed")})
    server.pages["/worker.js"] = Reply(
        f"for (const url of ['{other.url('/closed')}', '/own']) fetch(url).then(r => r.text()).then(postMessage)",
        content_type="text/javascript",
    )
    server.pages["/own"] = "worker"
    script = f"""
        for (const path of ['closed', 'for-a-third', 'open', 'moved', 'echo']) read('{other.url()}' + path);
        read('{other.url("/closed")}', {{mode: 'no-cors'}}); read('/hop');
        read('{other.url("/preflighted")}', {{headers: {{'X-Client': 'shell'}}}});
        document.head.append(Object.assign(document.createElement('script'), {{src: '{other.url("/library.js")}'}}));
        new Worker('/worker.js').onmessage = message => got(message.data);
    """
    text = visit(server, script)
    assert SECRET not in text
    assert [name for name in ("open", "moved", "echo", "preflighted", "library") if f"Got {name}" not in text] == []
    assert "/worker.js" in [request.path for request in server.requests]


def test_a_public_page_reaches_no_private_address_even_where_those_are_allowed(visit, public, server):
    server.pages["/data"] = Reply(SECRET, headers=OPEN_TO_ALL)
    public.pages["/hop"] = Reply("", 302, headers={"Location": server.url("/data")})
    links = f"</script><link rel=stylesheet href={server.url('/a.css')}><script>"
    assert SECRET not in visit(public, f"read('{server.url('/data')}'); read('/hop'); {links}")
    assert not server.requests


def test_a_private_page_reaches_a_public_address(visit, public, server):
    public.pages["/data"] = Reply("news", headers=OPEN_TO_ALL)
    assert "Got news" in visit(server, f"read('{public.url('/data')}')")


def test_an_archived_page_is_held_to_the_archived_headers(run, query, tmp_path):
    allowed = "Access-Control-Allow-Origin: *\r\n"
    records = [
        record("http://a.example/", shell("read('http://b.example/closed'); read('http://b.example/open')")),
        record("http://b.example/closed", SECRET, content_type="text/plain"),
        record("http://b.example/open", "open", content_type="text/plain", headers=allowed),
    ]
    run(write_warc(tmp_path / "a.warc", records), reader="browser")
    [(text,)] = query("SELECT string_agg(text, ' ') FROM blocks")
    assert "Got open" in text and SECRET not in text
