"""The day on which the page says it was published, and the forms in which pages write a date."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from etl.extract.metadata.bylines import elements_in
from etl.extract.page import HEADING_RANKS, AnalysedPage
from etl.records import class_names

_METAS = (
    "article:published_time datepublished citation_publication_date citation_date og:published_time "
    "og:article:published_time article:published article.published parsely-pub-date sailthru.date pubdate publishdate "
    "publish-date publish_date publication_date published_time dc.date.issued dcterms.issued dc.date dcterms.date "
    "dcterms.created dc.date.created date"
)
_MODIFIED_METAS = "article:modified_time datemodified og:updated_time dcterms.modified dc.date.modified last-modified"
_CHANGED = re.compile(r"updat|modif|edited|review|aktualis|geändert|mis à jour|actualiz|обновл|更新", re.IGNORECASE)
_IN_ADDRESS = re.compile(r"/((?:19|20)\d\d)[/-]?([01]\d)[/-]?([0-3]\d)(?=[/_-]|$)")
_LONGEST_CANDIDATE = 200  # characters that are searched for a date
# A longer line, or a longer heading, only mentions a date.
_MOST_DATELINE_PARTS = 15  # between spaces
_MOST_HEADING_WORDS = 6
_UNSET = date(1970, 1, 1)  # what a template prints for a missing timestamp

# The start of each month's name in the main languages of Europe, Turkish and Indonesian.
_MONTH_STEMS = (
    "jan jän ene gen янв січ stycz ιαν oca",
    "feb fév fev фев лют lut φεβ şub",
    "mar mär maa mrz мар бер μαρ μάρ",
    "apr avr abr апр кві kwie απρ nis",
    "may mai mag mei maj мая май тра μαΐ μαι μάι",
    "jun juin giu июн чер czerw ιουν ιούν haz",
    "jul juil lug июл лип lip ιουλ ιούλ tem",
    "aug aoû aou ago agu авг сер sierp αυγ αύγ ağu",
    "sep set сен вер wrze σεπ eyl",
    "oct okt ott out окт жов paźdz οκτ eki",
    "nov ноя лис listop νοε νοέ kas",
    "dec dez déc dic des дек гру grud δεκ ara",
)
_MONTHS = {stem: month for month, stems in enumerate(_MONTH_STEMS, 1) for stem in stems.split()}
_STEM_LENGTHS = sorted(set(map(len, _MONTHS)), reverse=True)

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_NAME = r"(?P<month>[^\W\d_]{3,12})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º)?"
_HAS_YEAR = re.compile(r"(?:19|20)\d\d|\d\.\d\d\.\d\d")
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?<!\d){_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d(?!\d:))",  # 2021-03-04
        rf"(?<![\d:]){_DAY}[. -]{{0,2}}(?:de |of )?{_NAME}[., -]{{1,3}}(?:de )?{_YEAR}",  # 4 March 2021
        rf"\b{_NAME}\.? {_DAY}(?:, ?| ){_YEAR}",  # March 4th, 2021
        rf"(?<![\d.])(?P<day>\d\d?)(?P<mark>[./-]) ?(?P<month>\d\d?)(?P=mark) ?{_YEAR}",  # 04.03.2021, 3/4/2021
        r"(?<![\w.])(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>[0-3]\d)(?![\d.])",  # 04.03.21
        rf"^{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:T|\d{{4,6}}$|$)",  # 20210304
    )
]


def find_published(page: AnalysedPage, bylines: list[int], language: str | None) -> date | None:
    """Return the date from the most reliable source that gives one. `bylines` are the paragraphs to search."""
    for text in _candidates(page, bylines):
        if found := first_date(text[:_LONGEST_CANDIDATE], month_first=language == "en"):
            return found[0]
    return None


def find_modified(page: AnalysedPage, bylines: list[int], language: str | None) -> date | None:
    """Return the date of the last change that the page states."""
    for text in (*page.stated.json_ld_texts("dateModified"), *page.stated.meta(_MODIFIED_METAS)):
        if found := first_date(text[:_LONGEST_CANDIDATE], month_first=language == "en"):
            return found[0]
    return None


def _candidates(page: AnalysedPage, bylines: list[int]) -> Iterator[str]:
    """Yield the texts that may hold the date, the most reliable first, and dates of last change last."""
    stated = page.stated
    yield from stated.json_ld_texts("datePublished")
    yield from stated.meta(_METAS)
    yield from stated.json_ld_texts("dateCreated")
    yield _from_microdata(page)

    timestamps, changes = _timestamps(page, bylines), []
    for byline in bylines:
        if _may_be_dateline(page, byline):
            text = page.paragraphs.texts[byline]
            if _tells_of_change(text):
                changes += [*timestamps[byline], text]
            else:
                yield from [*timestamps[byline], text]
    if in_address := _IN_ADDRESS.search(page.layout.url):
        yield "-".join(in_address.groups())
    yield from changes


def _from_microdata(page: AnalysedPage) -> str:
    named = page.paragraphs.names.having(class_names.PUBLISHED).nonzero()[0]
    attributes = page.layout.attributes[int(named[0])] if len(named) else {}
    if attributes.get("itemprop") != "datePublished":
        return ""
    return attributes.get("datetime") or attributes.get("content", "")


def _timestamps(page: AnalysedPage, bylines: list[int]) -> defaultdict[int, list[str]]:
    """Return for each byline the dates in the attributes of its elements."""
    timestamps = defaultdict(list)
    for element, byline in elements_in(page, page.tree.tagged("time abbr relative-time"), bylines):
        attributes = page.layout.attributes[element]
        timestamps[byline].append(attributes.get("datetime") or attributes.get("title", ""))
    return timestamps


def _may_be_dateline(page: AnalysedPage, paragraph: int) -> bool:
    if page.heading_ranks[paragraph] >= HEADING_RANKS["h3"] and page.word_counts[paragraph] > _MOST_HEADING_WORDS:
        return False
    return len(page.paragraphs.texts[paragraph].split()) <= _MOST_DATELINE_PARTS


def _tells_of_change(text: str) -> bool:
    """Return whether a word such as "updated" comes before the text's first date."""
    found = first_date(text)
    return bool(_CHANGED.search(text[: found[1]] if found else text))


def first_date(text: str, *, month_first: bool = False) -> tuple[date, int] | None:
    """Return the first whole date in the text, and where it starts. `month_first` settles 03/04/2020."""
    if not _HAS_YEAR.search(text):
        return None
    found = []
    for form in _FORMS:
        for match in form.finditer(text):
            with suppress(ValueError):
                if (written := _date(match, month_first)) != _UNSET:
                    found.append((written, match.start()))
    return min(found, key=lambda entry: entry[1], default=None)


def _date(match: re.Match[str], month_first: bool) -> date:
    """Raise ValueError if there is no such day."""
    year, month, day = int(match["year"]), _month(match["month"]), int(match["day"])
    may_be_american = match.groupdict().get("mark") in ("/", "-") and day <= 12
    if may_be_american and (month_first or month > 12):
        month, day = day, month
    return date(year + 2000 if year < 100 else year, month, day)


def _month(written: str) -> int:
    """Return the number of a month that is given by number or by name, or 0 if the name is no month's."""
    if written.isdecimal():
        return int(written)
    stems = (written.lower()[:length] for length in _STEM_LENGTHS)
    return next((_MONTHS[stem] for stem in stems if stem in _MONTHS), 0)
