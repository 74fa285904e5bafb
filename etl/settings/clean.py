"""Options of cleaning. They apply to the whole corpus, from the first run that has them."""

import re

from pydantic import Field, field_validator

from etl.settings.options import Options


class CleanOptions(Options):
    languages: tuple[str, ...] = Field((), description="Keep only these languages (ISO 639-1) in the corpus.")
    min_words: int = Field(0, ge=0, description="Leave pages of fewer words out of the corpus.")
    min_confidence: float = Field(0.0, ge=0, le=1, description="Leave pages of lower confidence out of the corpus.")
    duplicate_similarity: float = Field(
        0.75, ge=0.6, le=1, description="Share of three-word phrases that near duplicates have in common."
    )
    boilerplate_pages: int = Field(
        5, ge=0, le=100, description="A paragraph on this many different pages of a host is boilerplate; 0 is never."
    )

    @field_validator("languages")
    @classmethod
    def _are_codes(cls, languages: tuple[str, ...]) -> tuple[str, ...]:
        """A name that no page has would empty the corpus without a word."""
        codes = {code.partition("-")[0] for given in languages for code in re.findall(r"[^\s,]+", given.lower())}
        if not all(re.fullmatch("[a-z]{2}", code) for code in codes):
            raise ValueError("give two-letter codes, such as en or zh")
        return tuple(sorted(codes))
