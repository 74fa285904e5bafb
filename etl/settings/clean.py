"""Options of cleaning. They apply to the whole corpus, from the first run that has them."""

import re

from etl.settings.options import Options, option


def _as_codes(languages: tuple[str, ...]) -> tuple[str, ...]:
    """A name that no page has would empty the corpus without a word."""
    codes = {code.partition("-")[0] for given in languages for code in re.findall(r"[^\s,]+", given.lower())}
    if not all(re.fullmatch("[a-z]{2}", code) for code in codes):
        raise ValueError("give two-letter codes, such as en or zh")
    return tuple(sorted(codes))


class CleanOptions(Options):
    languages: tuple[str, ...] = option((), "Keep only these languages (ISO 639-1) in the corpus.", _as_codes)
    min_words: int = option(0, "Leave pages of fewer words out of the corpus.", min=0)
    min_confidence: float = option(0.0, "Leave pages of lower confidence out of the corpus.", min=0, max=1)
    duplicate_similarity: float = option(
        0.75, "Share of three-word phrases that near duplicates have in common.", min=0.6, max=1
    )
    boilerplate_pages: int = option(
        5, "A paragraph on this many different pages of a host is boilerplate; 0 is never.", min=0, max=100
    )
