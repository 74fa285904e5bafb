"""Source whitespace to the whitespace that a reader sees."""

import re

from etl.records.arrays import Numbers

LINE = "\0"  # stands for a line break while source newlines are still about; parsed HTML has no NUL in its text
_SPACES = re.compile(r"[^\S\u3000]+")
_BLANK_START = re.compile(r"\A\s*\n")


def with_breaks(texts: list[str], breaks: Numbers) -> list[str]:
    marked = texts.copy()
    for node in breaks.nonzero()[0].tolist():
        marked[node] = LINE + marked[node]
    return marked


def collapse(text: str) -> str:
    text = text.strip()
    if text.isprintable() and "  " not in text:  # the only printable whitespace is the space
        return text
    if LINE in text:
        return "\n".join(filter(None, map(collapse, text.split(LINE))))
    if not text.isascii():
        text = text.replace("\ufeff", "").replace("\u200b", "").replace("\xad", "")
        if "\u3000" in text:  # an ideographic space inside a line is the author's
            return _SPACES.sub(" ", text).strip()
    return " ".join(text.split())


def verbatim(text: str) -> str:
    """Preformatted text, without the blank lines around it."""
    return _BLANK_START.sub("", text.replace("\n" + LINE, "\n").replace(LINE, "\n").replace("\xa0", " ")).rstrip()
