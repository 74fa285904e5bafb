import gzip
import zlib
from contextlib import suppress

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from etl.errors import PageError
from etl.web.charset import decode
from etl.web.codings import dechunk, decode_content
from etl.web.urls import host_of, normal_form, url_key, without_credentials

ENCODERS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstandard.compress}


@pytest.mark.parametrize("coding", ENCODERS)
def test_decompression_stops_at_the_limit(coding):
    assert len(decode_content(ENCODERS[coding](b"a" * 100_000), coding, 100_000)) == 100_000
    with pytest.raises(PageError, match="too large"):
        decode_content(ENCODERS[coding](b"a" * 100_001), coding, 100_000)


@given(st.binary(), st.sampled_from(list(ENCODERS)))
def test_any_body_decodes_or_fails_as_a_page(body, coding):
    with suppress(PageError):
        assert len(decode_content(dechunk(body), coding, 1000)) <= 1000


@given(st.lists(st.binary(min_size=1)))
def test_dechunking_undoes_chunking(parts):
    assert dechunk(b"".join(b"%X;x=y\r\n%s\r\n" % (len(part), part) for part in [*parts, b""])) == b"".join(parts)


@pytest.mark.parametrize("where", ["header", "meta", "nowhere"])
@pytest.mark.parametrize(
    ("encoding", "label", "text"),
    [
        ("gbk", "gb2312", "朱镕基的讲话在今天的会议上被再次提起，大家讨论了很长时间。"),
        ("big5", "big5", "今天的會議討論了圖書館的開放時間，大家都提出了自己的意見。"),
        ("shift_jis", "Shift_JIS", "今日の会議では、図書館の開館時間について話し合いました。"),
    ],
)
def test_legacy_encodings_decode_exactly(encoding, label, text, where):
    html = f"{f'<meta charset={label}>' if where == 'meta' else ''}<style>{'p{} ' * 5000}</style><p>{text}"
    assert decode(html.encode(encoding), f"text/html; charset={label}" if where == "header" else "text/html") == html


def test_spellings_of_a_url_share_a_key():
    spellings = ["HTTP://Bücher.example:80/a b?%7ex=%c3%a9#top", "http://u:p@xn--bcher-kva.example/a%20b?~x=é"]
    assert len({url_key(url) for url in spellings}) == 1
    different = ["http://a.example/?a&b", "http://a.example/?b&a", "http://a.example/A", "http://a.example/a"]
    different += ["https://a.example/a", "http://a.example/#!/one", "http://a.example/a%2Fb", "http://a.example/a/b"]
    assert len({url_key(url) for url in different}) == len(different)


@given(st.text())
def test_any_text_has_a_key_and_a_host(text):
    url = f"http://{text}"
    assert url_key(url) == url_key(f"{url} ") and isinstance(host_of(url), str) and normal_form(url)


@given(st.text("aZ9-._~,=@+&/:?", max_size=12), st.text("a9.-", min_size=1, max_size=4))
def test_the_short_cut_for_plain_urls_changes_nothing(rest, host):
    assert normal_form(f"http://{host}/{rest}") == normal_form(f" http://{host}/{rest}")


def test_credentials_are_removed_from_any_url_in_a_text():
    assert without_credentials("at http://a:p@ss@b.example/x@y, s3://k:s@c") == "at http://b.example/x@y, s3://c"
