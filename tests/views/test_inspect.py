import lxml.html

from etl.records.document import Block
from etl.views import environment
from tests.support.commands import pagecut
from tests.support.pages import article, articles, write_warc
from tests.support.shared import ROOT

MARKUP = '"><script>alert(1)</script><img src=x onerror=alert(1)>'


def inspect(tmp_path, *arguments):
    pagecut("inspect", *arguments, "-o", tmp_path / "view.html")
    return lxml.html.fromstring((tmp_path / "view.html").read_bytes())


def stored_view(*rows):
    template = environment().from_string("{% from 'blocks.html' import block_view %}{{ block_view(rows, text) }}")
    return lxml.html.fromstring(template.render(rows=rows, text=MARKUP))


def row(*box):
    return Block(*box, False, MARKUP, 0.5, MARKUP, MARKUP, "part", 0.0, MARKUP, MARKUP, 0.9)


def test_the_view_has_picture_blocks_body_and_histogram(tmp_path):
    view = inspect(tmp_path, ROOT / "examples/site/tides.html")
    assert view.xpath("//image/@href")[0].startswith("data:image/png;base64,")
    assert len(view.find_class("box")) == len(view.cssselect(".blocks li")) > 5
    assert {"body", "navigation"} <= set(view.xpath("//li/@data-role"))
    assert "Gravity weakens with distance" in view.find_class("prose")[0].text_content()
    assert view.cssselect("text.threshold")[0].text.startswith("threshold ")
    assert all(link.startswith(("#", "data:")) for link in view.xpath("//@href | //@src"))


def test_no_script_of_the_page_runs_or_is_copied(tmp_path):
    page = tmp_path / "shell.html"
    script = "<script>root.innerHTML = '<p>' + 'Written by a script. '.repeat(50)</script>"
    page.write_text(f"<title>{MARKUP}</title><div id=root></div><p>&lt;script&gt;x&lt;/script&gt;</p>{script}")
    view = inspect(tmp_path, page)
    assert not view.xpath("//script | //@onerror")
    assert "<script>x</script>" in view.text_content()
    assert "Written by" not in view.text_content()


def test_a_page_of_an_archive_is_chosen_by_its_url(tmp_path):
    archive = write_warc(tmp_path / "pages.warc.gz", articles(3))
    view = inspect(tmp_path, archive, "--url", "http://site2.example/2", "--reader", "markup")
    assert view.findtext(".//h1") == "Report 2"
    failed = pagecut("inspect", archive, "--url", "http://other.example/", "-o", tmp_path / "no.html", check=False)
    assert failed.returncode == 1
    assert "no readable page with the URL http://other.example/" in failed.stderr
    assert not (tmp_path / "no.html").exists()


def test_a_live_page(tmp_path, server):
    server.pages["/"] = article(7)
    assert inspect(tmp_path, server.url("/"), "--allow-private").findtext(".//h1") == "Report 7"


def test_stored_rows_are_drawn_without_a_picture_and_stay_text():
    view = stored_view(row(10, 20, 300, 40), row(None, None, None, None))
    assert len(view.find_class("box")) == 1
    assert len(view.cssselect(".blocks li")) == 2
    assert not view.xpath("//script | //img | //image")
    assert not stored_view(row(None, None, None, None)).find_class("drawing")
