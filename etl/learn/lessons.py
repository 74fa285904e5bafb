"""Labelled pages as lessons: each page as it is, and for an article a harder variant of it too."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np

from etl.extract.page import Page
from etl.learn import variants
from etl.learn.alignment import shares_in_text
from etl.learn.examples import Example, example_of
from etl.learn.sites import site_of
from etl.learn.truth import Truth
from etl.records.arrays import Mask
from etl.records.layout import Layout

_EDITS = ((variants.shortened, 0.65), (variants.bare, 0.3), (variants.hidden, 0.08), (variants.misnamed, 0.1))
_SECOND_STORIES = 0.15


@dataclass(slots=True)
class Lesson:
    """Each epoch sees one version of the page."""

    site: str
    versions: list[Example]  # one for each reader
    variant: Example | None


class LessonMaker:
    def __init__(self) -> None:
        self._last_article: tuple[Page, Mask] | None = None

    def lesson(self, truth: Truth, layouts: list[Layout]) -> Lesson | None:
        """None if the page has nothing of its true body: the labels are then of some other state of it."""
        pages = [page for page in map(variants.page_of, layouts) if len(page.paragraphs)]
        examples = [example_of(page, truth) for page in pages]
        if not examples or not all((example.targets > 0.5).any() for example in examples):
            return None
        is_article = truth.text is not None and truth.kind.startswith("article")
        variant = self._variant(pages[0], examples[0].targets > 0.5, truth) if is_article else None
        return Lesson(site_of(truth.url), examples, variant)

    def _variant(self, page: Page, body: Mask, truth: Truth) -> Example | None:
        random = np.random.default_rng(crc32(truth.url.encode(errors="replace")))
        other, self._last_article = self._last_article, (page, body)
        for edit, chance in _EDITS:
            if random.random() < chance:
                page = variants.page_of(edit(page, body, random))
                body = shares_in_text(page, truth.text or "") > 0.5
                if not body.any():
                    return None
        if other and random.random() < _SECOND_STORIES:
            page = variants.page_of(variants.followed_by(page, body, *other))
        return example_of(page, truth)
