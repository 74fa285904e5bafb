"""What a paragraph's Markdown says of its form."""

import re

from etl.records.body import ATTACHMENT_SEPARATOR, split_paragraphs

_ATTACHED_TITLE = re.compile(rf"\A# .*{ATTACHMENT_SEPARATOR}(?=.)")
_PICTURE = re.compile(r"!\[(?:\\.|[^\]\\])*\]\([^)]*\)")
_LINK = re.compile(r"\[(?:\\.|[^\]\\])*\]\([^)]*\)")
_HEADING = re.compile(r"#{1,6} (.*)")
_QUOTE_TABLE_OR_CODE = re.compile(r"^[-\d. ]*(?:>|\||```)", re.MULTILINE)


def own_paragraphs(markdown: str) -> list[str]:
    """A body's paragraphs without their pictures, and without the title that stands before the first."""
    paragraphs = split_paragraphs(_ATTACHED_TITLE.sub("", markdown))
    return [_PICTURE.sub("", paragraph).strip() for paragraph in paragraphs]


def opening_heading(markdown: str) -> str | None:
    heading = _HEADING.match(markdown)
    return heading[1] if heading else None


def has_quote_table_or_code(markdown: str) -> bool:
    return bool(_QUOTE_TABLE_OR_CODE.search(markdown))


def is_only_links(markdown: str) -> bool:
    unlinked, links = _LINK.subn("", markdown)
    return links > 0 and not any(map(str.isalpha, unlinked))
