"""The language of the body. Templates often declare the wrong one, so the text has the last word."""

import re

import gcld3

from etl.extract.page import Page

_SAMPLE = 160  # characters, from each of three places
_IDENTIFIER = gcld3.NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=1000)
_TAG = re.compile(r"([a-z]{2,3})(?:[-_,; ]|$)")
_RENAMED = {"iw": "he", "in": "id", "nb": "no", "fil": "tl", "jp": "ja", "cn": "zh", "und": None, "zxx": None}
# The identifier confuses the languages in each group; among them, the page's own word is better.
_ALIKE = [set(group.split()) for group in ("bs hr sr", "id ms", "da no nn", "es gl", "pt gl", "hi mr ne")]


def find_language(page: Page, text: str) -> str | None:
    root = page.layout.attributes[0]
    stated = (root.get("lang", ""), root.get("xml:lang", ""), *page.stated.meta("content-language og:locale"))
    declared = next(filter(None, map(_code, stated)), None)
    step = max(len(text) // 3, _SAMPLE)
    sample = " ".join(text[start : start + _SAMPLE] for start in range(0, 3 * step, step)).encode(errors="ignore")
    found = _IDENTIFIER.FindLanguage(sample.decode())
    if len(sample) < (100 if declared else 25) or not found.is_reliable or found.language.endswith("-Latn"):
        return declared
    detected = _code(found.language)
    if declared and (found.probability < 0.99 or any({declared, detected} <= group for group in _ALIKE)):
        return declared
    return detected


def _code(tag: str) -> str | None:
    match = _TAG.match(tag.strip().lower())
    return _RENAMED.get(match[1], match[1]) if match else None
