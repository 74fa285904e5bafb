import shutil

from tests.support.commands import pagecut
from tests.support.pages import article, articles, paragraphs, record, write_warc
from tests.support.rows import content

DROP_SECOND = "site0.example=p:nth-of-type(2)"


def test_reextraction_needs_only_layouts_and_equals_a_fresh_run(run, query, tmp_path):
    again = record("http://site0.example/0", article(0), "2024-06-01T00:00:00Z")
    warc = write_warc(tmp_path / "a.warc", [*articles(6), again])
    options = {"drop": [DROP_SECOND], "granularity": "fine"}
    run(warc, reader="browser")
    hidden = warc.rename(tmp_path / "elsewhere")

    outcomes = run(kind="reextract", **options)
    assert sorted(url[-1] for url, status, _ in outcomes if status == "stored") == ["0", "0", "3"]
    assert [status for _, status, _ in outcomes].count("unchanged") == 4
    assert query("SELECT count(*), count(*) FILTER (WHERE strpos(text, %s) > 0) FROM pages", paragraphs(0)[1]) == [
        (6, 0)
    ]
    assert query("SELECT DISTINCT settings ->> 'granularity', reader FROM pages JOIN recipes USING (recipe_id)") == [
        ("fine", "browser")
    ]
    assert pagecut("export", "--since", 1).stdout.count('"change":"changed"') == 2
    assert {reason for _, _, reason in run(kind="reextract", **options)} == {"already loaded"}
    assert {reason for _, _, reason in run(hidden, reader="browser", **options)} == {"already loaded"}

    reextracted = content()
    query("INSERT INTO unclean_urls SELECT url_key FROM urls; DELETE FROM pages; TRUNCATE captures, urls")
    run(hidden, reader="browser", **options)
    assert content() == reextracted


def test_subset_lost_layouts_and_empty_results_leave_the_rest_alone(run, query, tmp_path, home):
    run(write_warc(tmp_path / "a.warc", articles(6)))
    before = content()
    outcomes = run(kind="reextract", host=["site1.example"], drop=["site1.example=body"])
    assert [(url[-1], status) for url, status, _ in outcomes] == [("1", "empty"), ("4", "empty")]
    shutil.rmtree(home / "store/layouts")
    assert {reason.split(":")[0] for _, _, reason in run(kind="reextract", selector="rules")} == {"no layout"}
    assert content() == before
