"""Keeps what a <noscript> holds inside it.

A visitor has scripts on, and for that browser the content is mere text. The parser here reads it as markup, so one
unclosed <iframe> in it would swallow the rest of the page.
"""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser

_LONGEST_CONTENT = 5000  # characters; a longer one is the page's own text, and no snippet
_ELEMENT = rf"(<noscript\b[^<>]*+>)((?:[^<]|<(?!/?noscript)){{0,{_LONGEST_CONTENT}}}+)(?=</noscript)"
_NOSCRIPT = re.compile(_ELEMENT, re.IGNORECASE)
_OUTSIDE_SCRIPTS = re.compile(rf"<script\b.*?(?:</script|\Z)|<!--.*?(?:-->|\Z)|{_ELEMENT}", re.IGNORECASE | re.DOTALL)
_TAG = re.compile(r"<(/?)(?!(?:img|br|link|meta|input|source|hr)\b)([a-z][\w-]*+)", re.IGNORECASE)


def with_closed_noscripts(html: str) -> str:
    """Return the page with the tags inside each <noscript> balanced."""
    if all(_is_balanced(found[2]) for found in _NOSCRIPT.finditer(html)):
        return html
    return _OUTSIDE_SCRIPTS.sub(_closed, html)


def _is_balanced(content: str) -> bool:
    unclosed: Counter[str] = Counter()
    for slash, name in _TAG.findall(content):
        unclosed[name.lower()] += -1 if slash else 1
    return not any(unclosed.values()) and content.count("<!--") == content.count("-->")


def _closed(found: re.Match[str]) -> str:
    start_tag, content = found.groups()
    if not start_tag or _is_balanced(content):
        return found[0]
    body = LexborHTMLParser(f"<body>{content}").body
    return start_tag + ((body and body.inner_html) or "")
