"""Options of cleaning."""

from pydantic import Field

from etl.settings.options import Options


class CleanOptions(Options):
    min_words: int = Field(0, ge=0, description="Leave shorter pages out of the corpus.")
