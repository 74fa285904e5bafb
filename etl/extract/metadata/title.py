"""The page's title: its headline as shown, else the stated title without the site's name."""

import re

from etl.extract.metadata.site import names_the_site
from etl.extract.page import Page

_LONGEST = 1000  # characters
_SEPARATOR = re.compile(r"(\s+[-–—|·•»«:/]{1,2}\s+|\s*[|｜]\s*|(?<=[^\x00-\u2fff])[_-]+|[_-]+(?=[^\x00-\u2fff]))")


def find_title(page: Page) -> str | None:
    said = page.stated
    shown = [] if page.headline is None else [" ".join(page.paragraphs.texts[page.headline].split())]
    stated = [*said.meta("citation_title og:title twitter:title"), *said.json_ld_texts("headline"), said.title]
    titles = sorted(filter(None, shown + stated), key=lambda title: names_the_site(page, title))
    return _without_site(page, titles[0][:_LONGEST], is_shown=titles[0] in shown) if titles else None


def _without_site(page: Page, title: str, *, is_shown: bool) -> str:
    parts = _SEPARATOR.split(title)  # with the separators at the odd places
    if len(parts) < 3:
        return title
    has_suffix = not is_shown and parts[-2].strip() in ("|", "｜", "_") and len(parts[-1]) < len(title) / 2
    if has_suffix or names_the_site(page, parts[-1]):
        return "".join(parts[:-2]) or title
    return ("".join(parts[2:]) or title) if not is_shown and names_the_site(page, parts[0]) else title
