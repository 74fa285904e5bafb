"""What a word is, for word counts, the body model and the shingles of cleaning.

A word is one Han or kana character, or a run of other letters, digits, underscores and combining marks. Without the
marks, which Python's `\\w` lacks, a Hindi or Tamil word would fall apart at each vowel. `WORD` finds words in a string;
`character_roles` and `word_starts` find the same ones in an array, which is several times as fast on a whole page.
"""

import re
import unicodedata

import numpy as np

from etl.records.arrays import Indices, Numbers

# What a character is to a word.
GAP, LETTER, WHOLE_WORD = range(3)
LAST_IN_TABLE = 0xFFFF  # characters beyond it are rare, and are looked up one by one

_HAN_AND_KANA = (range(0x3040, 0x3100), range(0x3400, 0xA000))
# The marks in these ranges are gaps.
_PARTING_MARKS = (
    # Thai and Lao, Myanmar, and Khmer put no spaces between words. With its marks, a whole clause would be one word.
    range(0x0E00, 0x0F00),
    range(0x1000, 0x10A0),
    range(0x1780, 0x1800),
    # Marks for symbols, and variation selectors, which follow emoji.
    range(0x20D0, 0x2100),
    range(0xFE00, 0xFE10),
)


def _combining_marks() -> list[int]:
    categories = map(unicodedata.category, map(chr, range(LAST_IN_TABLE + 1)))
    marks = [code for code, category in enumerate(categories) if category in ("Mn", "Mc")]
    return [code for code in marks if not any(code in codes for codes in (*_PARTING_MARKS, *_HAN_AND_KANA))]


def _role_table(marks: list[int]) -> Numbers:
    characters = np.arange(LAST_IN_TABLE + 1, dtype=np.uint32).view("U1")
    roles = np.where(np.strings.isalnum(characters), LETTER, GAP).astype(np.uint8)
    roles[[ord("_"), *marks]] = LETTER
    for codes in _HAN_AND_KANA:
        roles[codes.start : codes.stop] = WHOLE_WORD
    return roles


def _pattern(marks: list[int]) -> re.Pattern[str]:
    whole_words = "".join(f"{chr(codes[0])}-{chr(codes[-1])}" for codes in _HAN_AND_KANA)
    return re.compile(rf"[{whole_words}]|(?:[^\W{whole_words}]+|[{''.join(map(chr, marks))}]+)+")


_MARKS = _combining_marks()
ROLES = _role_table(_MARKS)  # by code point
WORD = _pattern(_MARKS)


def count_words(text: str) -> int:
    return len(WORD.findall(text))


def code_points(text: str) -> Numbers:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def character_roles(codes: Numbers) -> Numbers:
    """Return GAP, LETTER or WHOLE_WORD for each code point."""
    roles: Numbers = ROLES.take(codes, mode="clip")
    beyond = (codes > LAST_IN_TABLE).nonzero()[0]
    roles[beyond] = np.strings.isalnum(codes[beyond].view("U1"))
    return roles


def word_starts(roles: Numbers) -> Indices:
    """Return the place of the character before each word. The text must start with a gap."""
    before, after = roles[:-1], roles[1:]
    goes_on = (before == LETTER) & (after == LETTER)
    starts: Indices = ((after != GAP) & ~goes_on).nonzero()[0]
    return starts
