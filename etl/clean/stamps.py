"""Datelines and counters: lines that a site stamps on a page, and that differ between two copies of it."""

import re

_LONGEST = 80  # characters
_DIGIT = re.compile(r"\d")
_STAMP = re.compile(
    r"\b(?:updated|modified|edited|published|posted|printed|generated|retrieved|accessed|viewed|views|visits|visitors"
    r"|comments|shares|likes|ago|copyright|aktualisiert|veröffentlicht|aufrufe|kommentare|mis à jour|publié|vues"
    r"|actualizado|publicado)\b|©|更新|阅读|浏览",
    re.IGNORECASE,
)


def is_stamp(paragraph: str) -> bool:
    return len(paragraph) <= _LONGEST and bool(_DIGIT.search(paragraph) and _STAMP.search(paragraph))
