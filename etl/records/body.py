"""A finished body: how it splits into paragraphs, and how paragraphs are taken out of it.

A body's text and its Markdown have the same number of paragraphs, and they correspond. A list or a table counts as
one, and code that holds blank lines as several. What only the Markdown has, which is the title and the pictures, is
attached to a neighbouring paragraph.
"""

import re
from collections.abc import Container, Iterable

PARAGRAPH_SEPARATOR = "\n\n"
ATTACHMENT_SEPARATOR = "\n \n"  # a blank line to a Markdown parser, and none to `split_paragraphs`

_FENCE = re.compile(r"^[-> \d.]*+(`{3,}+)[^`\n]*+$", re.MULTILINE)  # it may stand in a list or a quote
_PICTURE = r"\[?!\["
_FIGURE = rf"{_PICTURE}.*+(?:\n(?! ?\n).*+)*+"  # with the lines of its caption
_LEAD = re.compile(rf"# .*+{ATTACHMENT_SEPARATOR}(?:{_FIGURE}{ATTACHMENT_SEPARATOR})*+(?!{_PICTURE})")


def split_paragraphs(body: str) -> list[str]:
    """Return the paragraphs of a body's text or Markdown. An empty body has one, which is empty."""
    return body.split(PARAGRAPH_SEPARATOR)


def join_paragraphs(paragraphs: Iterable[str]) -> str:
    """Return the body that `split_paragraphs` splits into these paragraphs."""
    return PARAGRAPH_SEPARATOR.join(paragraphs)


def split_lead(markdown: str) -> tuple[str, str]:
    """Return the title and the pictures that are attached before the first paragraph, and the rest.

    The first is empty where the title is itself a paragraph of the text.
    """
    end = lead.end() if (lead := _LEAD.match(markdown)) else 0
    return markdown[:end], markdown[end:]


def fence_after(paragraph: str, open_fence: str) -> str:
    """Return the fence of the code that is open after a paragraph of Markdown, given that which is open before it."""
    for fence in _FENCE.findall(paragraph) if "```" in paragraph else ():
        open_fence = "" if fence == open_fence else open_fence or fence
    return open_fence


def without_paragraphs(text: str, markdown: str, unwanted: Container[str]) -> tuple[str, str]:
    """Return the text and the Markdown without the paragraphs whose text is in `unwanted`.

    Code stays whole, and the title stays if any paragraph does. A picture goes with its paragraph.
    """
    kept_text, kept_markdown = [], []
    open_fence = ""
    lead, markdown = split_lead(markdown)
    for plain, marked in zip(split_paragraphs(text), split_paragraphs(markdown), strict=True):
        has_code = bool(open_fence) or ("```" in marked and bool(_FENCE.search(marked)))
        open_fence = fence_after(marked, open_fence)
        if has_code or plain not in unwanted:
            kept_text.append(plain)
            kept_markdown.append(marked)
    return join_paragraphs(kept_text), lead + join_paragraphs(kept_markdown) if kept_markdown else ""
