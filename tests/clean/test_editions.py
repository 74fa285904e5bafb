"""Reports, versions and variants stay, however alike they are. Their copies go."""

import pytest

from tests.clean.pages import article, page

A, MIRROR = "https://a.example", "https://mirror.example"


def edition(url, line, title, heading=None):
    text = f"{article(1, 3)}\n\n{line}\n\n{article(2, 3)}"
    if heading:
        return page(url, f"{heading}\n\n{text}", markdown=f"## {heading}\n\n{text}", title=title)
    return page(url, text, title=title)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("/q1", "Revenue rose 4.2 percent.", "Results, Q1"), ("/q2", "Revenue rose 5.1 percent.", "Results, Q2")),
        (("/a", "Revenue rose 4.2 percent.", "Results"), ("/b", "Revenue rose 5.1 percent.", "Results")),
        (("/a", "This affects CVE-2024-1234.", None), ("/b", "This affects CVE-2024-1299.", None)),
        (("/a", "It fits the X200.", "Battery"), ("/b", "It fits the X300.", "Battery")),
        (("/red", "Pure cotton.", "Shirt, red"), ("/blue", "Pure cotton.", "Shirt, blue")),
        (("/vector", "Of the vector.", "vector::size"), ("/list", "Of the list.", "list::size")),
        (("/lt", "Compares them.", "operator<"), ("/gt", "Compares them.", "operator>")),
        (("/14/install", "Run make.", "Install"), ("/15/install", "Run make, or ninja.", "Install")),
        (("/fs", "A module.", "The manual", "Files"), ("/net", "A module.", "The manual", "Sockets")),
        (("/item?ref=1", "Pure cotton.", "Shirt, red"), ("/item?ref=2", "Pure cotton.", "Shirt, blue")),
    ],
)
def test_pages_of_one_host_with_other_titles_or_figures_are_different(pages, one, other):
    rows = [edition(A + path, *rest) for path, *rest in (one, other)]
    pages.store(*rows)
    assert pages.clean() == ({row["url"]: row["text"] for row in rows}, {})


@pytest.mark.parametrize(
    ("url", "title", "line", "stamp"),
    [
        (f"{A}/print/report", "THE  RESULTS", "Revenue rose 4.2 percent.", "Updated 9 May"),
        (f"{A}/print/report", None, "Revenue rose.", "Viewed 7 times"),
        (f"{A}/report?utm_source=rss", "The results", "Revenue rose 4.3 percent.", "Updated 3 May"),
        (f"{MIRROR}/business/7", "A good year for Acme", "Revenue rose 4.3 percent.", "By our staff"),
    ],
)
def test_copies_and_syndicated_articles_go(pages, url, title, line, stamp):
    original = edition(f"{A}/report", "Revenue rose 4.2 percent.", "The results")
    copy = edition(url, line, title)
    stamped = [
        page(row["url"], f"{row['text']}\n\n{end}", title=row["title"])
        for row, end in [(original, "Updated 3 May"), (copy, stamp)]
    ]
    pages.store(*stamped)
    assert pages.clean()[1] == {url: ("near duplicate", f"{A}/report")}


def test_a_token_is_no_figure(pages):
    pages.store(
        edition(f"{A}/1", "Request a8f3e or 7c1d.", "Results"), edition(f"{A}/12", "Request a9f2e or 4c6d.", "Results")
    )
    assert pages.clean()[1] == {f"{A}/12": ("near duplicate", f"{A}/1")}


def test_a_copy_is_found_among_many_editions(pages):
    titled = [edition(f"{A}/t{n}", "Pure cotton.", f"Shirt {n}") for n in range(20)]
    numbered = [edition(f"{A}/n{n}", f"It weighs {n} grams.", "Shirt") for n in range(20)]
    originals = [*titled, *numbered]
    pages.store(*originals, *(page(f"{row['url']}?view=full", row["text"], title=row["title"]) for row in originals))
    assert pages.clean()[1] == {f"{row['url']}?view=full": ("exact duplicate", row["url"]) for row in originals}


@pytest.mark.parametrize(
    "editions",
    [
        [("Of the whole vector.", "vector::size"), ("Of the list.", "list::size")],
        [("Sales 10, costs 7, profit 3 in all.", "Results"), ("Sales 12, costs 8, profit 4.", "Results")],
        [("Sales 10, costs 7 and profit 3 in all.", "Q1"), ("Sales 12, costs 8 and profit 4 in all.", "Q2")],
    ],
)
def test_a_mirror_does_not_displace_one_edition_by_another(pages, editions):
    pages.store(*(edition(f"{host}/{n}", *each) for host in (A, MIRROR) for n, each in enumerate(editions)))
    assert pages.clean()[1] == {f"{MIRROR}/{n}": ("exact duplicate", f"{A}/{n}") for n in range(2)}
