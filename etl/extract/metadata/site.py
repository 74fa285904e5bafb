"""The site's own name, which is neither a title nor an author."""

import re

from etl.extract.page import Page

_NOT_LETTERS = re.compile(r"[\W_]+")


def names_the_site(page: Page, text: str) -> bool:
    name = _squeezed(text)
    if not name:
        return False
    labels = page.host.replace("-", "").split(".")
    return name in {*labels, "".join(labels), *map(_squeezed, page.stated.meta("og:site_name application-name"))}


def _squeezed(text: str) -> str:
    return _NOT_LETTERS.sub("", text.lower())
