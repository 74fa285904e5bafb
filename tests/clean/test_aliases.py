"""Of a page and its alias, the canonical one survives, though the alias has more words and a shorter URL."""

import pytest

from tests.clean.pages import article, page

A, B = "https://a.example", "https://b.example"
STORY = f"{A}/2024/the-story"
LONGER = f"{article(1)}\n\nThanks for reading."


@pytest.mark.parametrize("alias_first", [True, False])
@pytest.mark.parametrize(
    ("url", "canonical_url", "redirects"),
    [
        (f"{A}/?p=7", STORY, False),
        (f"{B}/7", STORY, False),
        (f"{A}/s/7", None, True),
        (f"{STORY}?utm_source=rss&fbclid=x", None, False),
        (f"{STORY}?gclid=x", f"{A}/", False),
    ],
)
def test_the_canonical_page_survives(pages, url, canonical_url, redirects, alias_first):
    alias, story = page(url, LONGER, canonical_url=canonical_url), page(STORY, article(1), canonical_url=STORY)
    for row in (alias, story) if alias_first else (story, alias):
        pages.store(row)
        if redirects and row is alias:
            pages.redirect(url, STORY)
        corpus, left_out = pages.clean()
    assert (corpus, left_out) == ({STORY: article(1)}, {url: ("near duplicate", STORY)})


def test_an_alias_has_its_own_rank_again_when_its_page_changes(pages):
    pages.store(
        page(f"{A}/7", LONGER, canonical_url=STORY),
        page(STORY, article(1)),
        page(f"{B}/a/copy/of/this/story", article(1)),
    )
    assert pages.clean()[0].keys() == {STORY}
    pages.store(page(STORY, article(2)))
    assert pages.clean()[0].keys() == {STORY, f"{A}/7"}


def test_one_of_two_pages_that_name_each_other_survives(pages):
    pages.store(page(f"{A}/7", LONGER, canonical_url=STORY), page(STORY, article(1), canonical_url=f"{A}/7"))
    assert pages.clean()[0].keys() == {f"{A}/7"}


def test_a_site_that_names_one_canonical_url_on_all_its_pages_loses_nothing(pages):
    stories = [page(f"{A}/{n}", article(n), title=f"Story {n}", canonical_url=f"{A}/q0") for n in range(6)]
    reports = [
        page(f"{A}/q{n}", f"{article('report')}\n\nSales: {n}", title="Results", canonical_url=f"{A}/q0")
        for n in range(4)
    ]
    pages.store(*stories, *reports, page(f"{B}/reprint", article(3), canonical_url=f"{B}/reprint"))
    assert pages.clean()[1] == {f"{B}/reprint": ("exact duplicate", f"{A}/3")}


@pytest.mark.parametrize("path", ["tag/news/", "category/news", "page/2/", "2024/05/"])
def test_a_post_survives_the_archive_that_has_it_as_its_only_entry(pages, path):
    pages.store(page(STORY, article(1)), page(f"{A}/{path}", LONGER))
    assert pages.clean() == ({STORY: article(1)}, {f"{A}/{path}": ("near duplicate", STORY)})
