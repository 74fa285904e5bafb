"""A finished body: how it splits into paragraphs, and how paragraphs are taken out of it.

A body's text and its Markdown have the same number of paragraphs, and they correspond. A list or a table counts as
one, and code that holds blank lines as several.
"""

import re
from collections.abc import Container, Iterable

PARAGRAPH_SEPARATOR = "\n\n"

_OPENING_FENCE = re.compile(r"`{3,}(?=[^`\n]*\n)")


def split_paragraphs(body: str) -> list[str]:
    """Return the paragraphs of a body's text or Markdown. An empty body has one, which is empty."""
    return body.split(PARAGRAPH_SEPARATOR)


def join_paragraphs(paragraphs: Iterable[str]) -> str:
    """Return the body that `split_paragraphs` splits into these paragraphs."""
    return PARAGRAPH_SEPARATOR.join(paragraphs)


def without_paragraphs(text: str, markdown: str, unwanted: Container[str]) -> tuple[str, str]:
    """Return the text and the Markdown without the paragraphs whose text is in `unwanted`. Code stays whole."""
    kept_text, kept_markdown = [], []
    open_fence = ""
    for plain, marked in zip(split_paragraphs(text), split_paragraphs(markdown), strict=True):
        if not open_fence and (opening := _OPENING_FENCE.match(marked)):
            open_fence = opening[0]
        if open_fence or plain not in unwanted:
            kept_text.append(plain)
            kept_markdown.append(marked)
        if open_fence and marked.endswith("\n" + open_fence):
            open_fence = ""
    return join_paragraphs(kept_text), join_paragraphs(kept_markdown)
