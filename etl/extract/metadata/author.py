"""Who the page says wrote it. Several authors are parted by commas."""

import re
from collections.abc import Iterator

from etl.extract.metadata.bylines import elements_in
from etl.extract.metadata.site import names_the_site
from etl.extract.metadata.stated import StatedMetadata, as_list, tidy, types_of
from etl.extract.page import Page
from etl.records import class_names

_BY = (
    r"(?:(?:written|posted|published|story|words|text|article|reviewed)\s+)?by\b:?"
    r"|(?:geschrieben |text |ein \w+ )?von\b:?"
    r"|(?:écrit )?par\b|(?:escrito )?por\b|door\b|(?:authors?|autor(?:in)?|auteur|автор|text|текст)\s*:"
    r"|(?:作者|记者|記者|撰文|著者|文)\s*[:：/／]"
)
_LEAD_IN = re.compile(rf"(?:{_BY}|authors?\b)\s*", re.IGNORECASE)
_CREDIT = re.compile(rf"(?:^|[|·•/–—-]\s*|\d,?\s+|\s(?=[作记記]))(?:{_BY})\s*(.+)", re.IGNORECASE)
_AFTER_NAME = re.compile(
    r"\s+(?:on|am|in|at|le|el|for|für|updated|published|posted|last|reviewed|edited|[-–—/])(?:\s|:|$)|\s*[|·•(（\n]|\s+\d"
    r"|(?<=[\u3400-\u9fff])\s|,?\s+(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d",
    re.IGNORECASE,
)
_NOT_A_NAME = re.compile(
    r"https?:|www\.|@|[{}<>:!?]|\d{4}-|^\W*\d*$|^(?:admin(?:istrator)?|unknown|undefined|null|none|by|author|about\b.*|view\b.*|more\b.*)$",
    re.IGNORECASE,
)
_INITIALS_OR_DAY = re.compile(
    r"[A-Z]{1,2}|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:\w*day)?|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
)
_METAS = "author article:author dc.creator dcterms.creator parsely-author sailthru.author byl"


def find_author(page: Page, bylines: list[int]) -> str | None:
    return next(filter(None, _candidates(page, bylines)), None)


def _candidates(page: Page, bylines: list[int]) -> Iterator[str]:
    said, tree, names = page.stated, page.tree, page.paragraphs.names
    yield _joined([tidy(content) for name, content in said.all_metas if name == "citation_author"], "; ")
    stated = [_linked_authors(said, people_only=True), *map(_name, said.meta(_METAS))]
    yield from (name for name in stated if not names_the_site(page, name))

    attributes, links = page.layout.attributes, tree.tagged("a")
    to_authors = [
        link
        for link in elements_in(page, links, bylines)
        if "author" in attributes[link].get("rel", "")
        or re.search("/(?:authors?|autor(?:en)?)/.", attributes[link].get("href", ""))
    ]
    line = page.paragraphs.of_nodes[page.layout.first_texts[to_authors]]
    yield _joined([_name(tree.text_of(link)) for link, at in zip(to_authors, line, strict=True) if at == line[0]])
    for place in bylines:
        if found := _CREDIT.search(page.paragraphs.texts[place].replace("\n", " | ")):
            yield _proper(_name(found[1]))
        elif _LEAD_IN.fullmatch(page.paragraphs.texts[place]) and place + 1 in bylines:
            yield _proper(_name(page.paragraphs.texts[place + 1]))
    named = names.having(class_names.AUTHOR)
    named |= names.having(class_names.AUTHOR_NAME) & tree.within(named)
    innermost = named & (tree.sum_below(named) == 1) & (page.layout.text_ends - page.layout.first_texts < 6)
    innermost &= ~names.having(class_names.ABOUT_AUTHOR)
    yield from (_proper(_name(tree.text_of(element))) for element in elements_in(page, innermost, bylines))
    yield from (name for name in [_linked_authors(said, people_only=False)] if not names_the_site(page, name))


def _linked_authors(said: StatedMetadata, *, people_only: bool) -> str:
    defined = {thing["@id"]: thing for thing in said.things if isinstance(thing.get("@id"), str) and "name" in thing}
    for authors in said.json_ld_values("author"):
        names = []
        for author in as_list(authors):
            if isinstance(author, dict):
                thing = author if "name" in author else defined.get(tidy(author.get("@id")), {})
                if not (people_only and "organization" in " ".join(types_of(thing))):
                    names += as_list(thing.get("name"))
            else:
                names.append(author)
        if joined := _joined([_name(tidy(name)) for name in names]):
            return joined
    return ""


def _name(text: str) -> str:
    lead_in = _LEAD_IN.match(text := text[:300])
    name = _AFTER_NAME.split(text[lead_in.end() if lead_in else 0 :], maxsplit=1)[0].strip(" ,;:-–—")
    return (
        ""
        if _NOT_A_NAME.search(name)
        or _INITIALS_OR_DAY.fullmatch(name)
        or len(name.split()) > 6 + 3 * name.count(",")
        or len(name) > 120
        else name
    )


def _proper(name: str) -> str:
    """A phrase such as "by the way" names nobody."""
    words = name.split()
    return name if len(words) == 1 or not any(word[0].islower() for word in words[:1] + words[-1:]) else ""


def _joined(names: list[str], separator: str = ", ") -> str:
    return separator.join(dict.fromkeys(filter(None, names)))
