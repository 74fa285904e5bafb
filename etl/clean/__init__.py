"""From the latest pages to `corpus`: without boilerplate, duplicates, and what the filters leave out."""

from etl.clean.rounds import clean

__all__ = ["clean"]
