"""The page's title: its headline as shown, else the stated title without the site's name."""

import re

from etl.extract.page import Page
from etl.web.urls import host_of

_SEPARATOR = re.compile(r"(\s+[-–—|·•»«:/]{1,2}\s+|\s*[|｜]\s*|(?<=[^\x00-\u2fff])[_-]+|[_-]+(?=[^\x00-\u2fff]))")
_NOT_LETTERS = re.compile(r"[\W_]+")


def find_title(page: Page) -> str | None:
    said = page.statements
    site_names = {_squeezed(name) for name in said.meta("og:site_name application-name")}
    if page.headline is not None:
        shown = " ".join(page.paragraphs.texts[page.headline].split())
        if _squeezed(shown) not in site_names:
            return shown
    stated = next(said.meta("citation_title og:title twitter:title"), "") or next(said.linked_text("headline"), "")
    if not stated or _squeezed(stated) in site_names:
        stated = said.title or stated
    return _without_site(stated, site_names, _squeezed(host_of(page.layout.url))) or None


def _without_site(title: str, site_names: set[str], host: str) -> str:
    def is_site(part: str) -> bool:
        name = _squeezed(part)
        return name in site_names or (len(name) > 2 and name in host)

    parts = _SEPARATOR.split(title)  # with the separators at the odd places
    if len(parts) > 2 and is_site(parts[0]) and not is_site(parts[-1]):
        return "".join(parts[2:]) or title
    if len(parts) > 2 and (
        is_site(parts[-1]) or (parts[-2].strip() in ("|", "｜", "_") and len(parts[-1]) < len(title) / 2)
    ):
        return "".join(parts[:-2]) or title
    return title


def _squeezed(text: str) -> str:
    return _NOT_LETTERS.sub("", text.lower())
