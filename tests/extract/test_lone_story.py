from etl.extract.lone_story import story_under_headline
from etl.extract.page import AnalysedPage
from etl.extract.tree import LayoutTree
from etl.render.markup import read_markup
from tests.support.pages import paragraphs


def story_of(headline, opening):
    teasers = "".join(
        f'<div><a href="/{n}">Other news {n}</a></div><div>{paragraphs(n)[0]}</div>' for n in range(2, 30)
    )
    body = "".join(f"<div>{paragraph}</div>" for paragraph in opening)
    html = f"<title>{headline} | Portal</title><h1>{headline}</h1><div>2 May, 09:00</div>{body}{teasers}"
    page = AnalysedPage(LayoutTree(read_markup(html, "http://a.example/1")))
    story = story_under_headline(page)
    return story if story is None else [page.paragraphs.texts[n] for n in story.nonzero()[0]]


def test_story_ends_where_the_teasers_begin():
    assert story_of("Council repairs the harbour bridge at last", paragraphs(1, 2)) == paragraphs(1, 2)


def test_a_sections_name_or_a_line_of_introduction_makes_no_story():
    assert story_of("Local news", paragraphs(1, 2)) is None
    assert story_of("All the latest news from the harbour", [paragraphs(1)[0][:120]]) is None
