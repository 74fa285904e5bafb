"""The address classes as a pure function; the wiring against servers of our own on loopback."""

import gzip
from base64 import b64encode
from ipaddress import IPv4Address, IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from etl.errors import PagecutError, PageError
from etl.fetch.guard import PRIVATE, RESERVED, Initiator, address_space, refusal, request_url
from etl.fetch.responses import FetchError
from etl.records.fetching import AddressSpace
from etl.sources.listings import listed_urls
from tests.support.server import Reply, Server

CLASSES = {
    None: "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808",
    PRIVATE: "127.0.0.1 127.255.0.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 192.0.0.192 198.18.0.1 240.0.0.1"
    " 255.255.255.255 :: ::1 fc00::1 fec0::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1::"
    " 2001:0:4136:e378:8000:63bf:3fff:fdd2",
    RESERVED: "169.254.169.254 ::ffff:169.254.0.1 fe80::1%eth0 224.0.0.1 ff02::1 fd00:ec2::254 100.100.100.200",
}
BASIC = f"Basic {b64encode(b'ann:p@ss').decode()}"


@pytest.mark.parametrize(("address", "reason"), [(a, reason) for reason, many in CLASSES.items() for a in many.split()])
def test_address_classes(address, reason):
    assert refusal(address, AddressSpace.PUBLIC) == reason
    assert refusal(address, AddressSpace.LOOPBACK) == (RESERVED if reason == RESERVED else None)


@given(st.ip_addresses(v=4))
def test_an_address_is_judged_alike_however_ipv6_wraps_it(address: IPv4Address):
    wrapped = [f"::ffff:{address}", f"64:ff9b::{address}", str(IPv6Address(b"\x20\x02" + address.packed + bytes(10)))]
    assert {refusal(form, AddressSpace.PUBLIC) for form in wrapped} == {refusal(str(address), AddressSpace.PUBLIC)}


@given(
    st.lists(st.sampled_from([*"/:@#?[]\\%. \n\0aé\ud800", "http://", "HTTPS://", "80", "xn--", "::1"])).map("".join)
)
def test_any_text_is_an_ascii_url_or_a_clear_error(text):
    try:
        url = request_url(f"http://{text}")
    except FetchError:
        return
    assert str(url).isascii() and str(url).isprintable() and " " not in str(url)
    assert url.raw_user is None and url.origin()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_is_refused_by_default_under_any_name(server, fetch, host):
    [result] = fetch(f"http://{host}:{server.server_port}/", allow_private=False)
    assert (result.status, result.reason) == ("failed", PRIVATE)
    assert not server.requests


@pytest.mark.parametrize(
    ("address", "space"),
    [("8.8.8.8", "PUBLIC"), ("10.1.2.3", "PRIVATE"), ("fc00::1", "PRIVATE")]
    + [(address, "LOOPBACK") for address in ("127.0.0.9", "::1", "0.0.0.0", "::", "::ffff:127.0.0.1")],
)
def test_address_spaces(address, space):
    assert address_space(address) is AddressSpace[space]


def test_every_way_from_a_public_site_to_a_private_one_is_guarded(server, public, fetcher, fetch, warc):
    inside = server.url("/inside")
    public.pages |= {
        "/redirect": Reply("", 302, headers={"Location": inside}),
        "/refresh": f'<meta http-equiv=refresh content="0;url={inside}">',
        "/styled": f'<link rel=stylesheet href="{inside}"><link rel=stylesheet href="/s.css">',
        "/s.css": Reply(f'@import "{inside}.css";', content_type="text/css"),
    }
    results = fetch(*map(public.url, ("/redirect", "/refresh", "/styled")), allow_private=False)
    assert [result.reason for result in results] == [PRIVATE, PRIVATE, None]
    with fetcher(allow_private=False) as opened:
        page = Initiator(public.url(""), AddressSpace.PUBLIC)
        assert opened.resources([inside, public.url("/redirect")], warc, page) == {}
        index = f"<sitemapindex><sitemap><loc>{inside}</loc></sitemap></sitemapindex>".encode()
        assert [entry.fault for entry in listed_urls("index", index, opened.download)] == [f"sitemap unread: {PRIVATE}"]
    public.pages["/robots.txt"] = public.pages["/redirect"]
    assert fetch(public.url("/styled"), allow_private=False)[0].reason == PRIVATE
    assert not server.requests


def test_netrc_passwords_go_to_their_machine_only(server, fetch, warc, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login ann password p@ss\ndefault login any password p@ss\n")
    with Server("127.0.0.2") as other:
        server.pages["/"] = Reply("", 302, headers={"Location": other.url().replace("//", "//bob:hunter2@")})
        other.pages["/"] = "<p>x"
        [result] = fetch(server.url())
    assert result.final_url == other.url()
    assert {request.headers["Authorization"] for request in server.requests} == {BASIC}
    assert {request.headers["Authorization"] for request in other.requests} == {None}
    assert not any(secret in gzip.decompress(warc.getvalue()) for secret in (b"hunter2", BASIC.encode()))


def test_a_broken_netrc_is_named_and_not_quoted(server, fetch, tmp_path):
    (tmp_path / "netrc").write_text("machine a login ann password two hunter2")
    with pytest.raises(PagecutError, match="check its syntax") as raised:
        fetch(server.url())
    assert "hunter2" not in str(raised.value)


def test_a_password_in_a_source_url_is_used_and_not_kept(server, fetcher):
    server.pages["/list"] = lambda request: Reply("x", 200 if request.headers["Authorization"] == BASIC else 401)
    with fetcher() as opened:
        assert opened.download(server.url("/list").replace("//", "//ann:p%40ss@")).url == server.url("/list")
        with pytest.raises(PageError, match=r"^http 401$"):
            opened.download(server.url("/list").replace("//", "//ann:wrong@"))


def test_a_proxy_may_be_private_but_what_lies_behind_it_may_not(server, public, fetch, monkeypatch, warc):
    monkeypatch.setenv("http_proxy", server.url("").replace("//", "//ann:p%40ss@"))
    server.pages[public.url()] = "<p>Through the proxy"
    assert [r.reason for r in fetch(public.url(), server.url(), allow_private=False)] == [None, PRIVATE]
    assert [(r.path, r.headers["Proxy-Authorization"]) for r in server.requests] == [
        (public.url("/robots.txt"), BASIC),
        (public.url(), BASIC),
    ]
    assert not public.requests
    monkeypatch.setenv("no_proxy", "127.0.0.2")
    assert fetch(public.url())[0].reason == "http 404"
    assert len(public.requests) == 2


def test_a_proxys_refusal_does_not_show_its_password(server, public, fetch, monkeypatch):
    monkeypatch.setenv("https_proxy", server.url("").replace("//", "//ann:hunter2@"))
    assert fetch(public.url().replace("http:", "https:"))[0].reason == "proxy: it answered 501"
