"""What changed between two texts, word by word."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal

from etl.records.words import WORD

Piece = tuple[Literal["same", "removed", "added"], str]

_TOKEN = re.compile(rf"{WORD.pattern}|\s+|.", re.DOTALL)
_MOST_COMPARISONS = 4_000_000  # the matcher's time grows as the product of the lengths


def word_diff(old: str, new: str) -> list[Piece]:
    """Lines are matched first, so that a long page with a small edit costs little."""
    pieces: list[Piece] = []
    for is_same, old_lines, new_lines in _stretches(old.splitlines(True), new.splitlines(True)):
        if is_same:
            pieces.append(("same", old_lines))
            continue
        for is_same_word, removed, added in _stretches(_words(old_lines), _words(new_lines)):
            pieces += [("same", added)] if is_same_word else [("removed", removed), ("added", added)]
    return [piece for piece in pieces if piece[1]]


def _words(text: str) -> list[str]:
    """Each with the space after it, or spaces would match between texts that have nothing in common."""
    words: list[str] = []
    for token in _TOKEN.findall(text):
        if words and token.isspace():
            words[-1] += token
        else:
            words.append(token)
    return words


def _stretches(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[bool, str, str]]:
    comparisons = len(old) * len(new)
    if comparisons > 100 * _MOST_COMPARISONS:
        yield False, "".join(old), "".join(new)
        return
    matcher = SequenceMatcher(None, old, new, autojunk=comparisons > _MOST_COMPARISONS)
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        yield kind == "equal", "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
