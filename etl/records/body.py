"""A finished body: what its words are, and how paragraphs are taken out of it."""

import re
from collections.abc import Container

_CJK = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{_CJK}]|[^\W{_CJK}]+")  # each Han or kana character is one
_FENCE = re.compile(r"`{3,}(?=[^`\n]*\n)")


def without_paragraphs(text: str, markdown: str, unwanted: Container[str]) -> tuple[str, str]:
    """Drop those parts of `text.split("\\n\\n")` that are unwanted, from text and Markdown alike. Code stays whole."""
    kept, fence = [], ""
    for plain, marked in zip(text.split("\n\n"), markdown.split("\n\n"), strict=True):
        if not fence and (opening := _FENCE.match(marked)):
            fence = opening[0]
        if fence or plain not in unwanted:
            kept.append((plain, marked))
        if fence and marked.endswith("\n" + fence):
            fence = ""
    return "\n\n".join(plain for plain, _ in kept), "\n\n".join(marked for _, marked in kept)
