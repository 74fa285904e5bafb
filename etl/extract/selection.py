"""Which paragraphs are the body: the selector's choice, and then the user's."""

from dataclasses import dataclass, field

import numpy as np

from etl.extract.features.inputs import inputs_of
from etl.extract.host_selectors import matching
from etl.extract.model import Model
from etl.extract.network import PAGE_TYPES
from etl.extract.page import Page
from etl.extract.roles import reader_comments
from etl.extract.rules import judge_blocks
from etl.extract.tree import Mask, Numbers
from etl.records.document import Segmentation
from etl.settings.extract import ExtractOptions


@dataclass(slots=True)
class Selection:
    """The arrays are per paragraph."""

    kept: Mask
    scores: Numbers  # 0 to 1
    confidence: float = 0.0
    page_type: str | None = None
    reasons: dict[int, str] = field(default_factory=dict)  # by paragraph, where something other than its score decided
    block_reasons: list[str] = field(default_factory=list)  # under rules

    def add(self, paragraphs: Mask, reason: str) -> None:
        self.reasons.update(dict.fromkeys((paragraphs & ~self.kept).nonzero()[0].tolist(), reason))
        self.kept |= paragraphs


def select(page: Page, segmentation: Segmentation, options: ExtractOptions, model: Model) -> Selection:
    """The model gives the page type and the confidence under either selector."""
    paragraphs = page.paragraphs
    if not len(paragraphs):
        return Selection(np.zeros(0, np.bool_), np.zeros(0))
    prediction = model.predict(inputs_of(page))
    if options.selector == "rules":
        faults = judge_blocks(paragraphs, segmentation, options)
        kept = paragraphs.touching(np.array([not fault for fault in faults])[segmentation.text_blocks])
        selection = Selection(
            kept, kept.astype(float), block_reasons=[fault or "passed every rule" for fault in faults]
        )
    else:
        selection = Selection(prediction.best_choice(), prediction.probabilities)
    selection.confidence = prediction.confidence(selection.kept, model.calibration)
    selection.page_type = PAGE_TYPES[prediction.type_votes.argmax()]

    if read_by_ocr := page.layout.ocr_confidences:
        selection.add(
            paragraphs.touching(np.isin(np.arange(len(page.layout.texts)), list(read_by_ocr))), "read from an image"
        )
        selection.confidence = round(sum(read_by_ocr.values()) / len(read_by_ocr), 4)
    if options.comments:
        selection.add(reader_comments(paragraphs, selection.kept), "a reader's comment")
    if options.keep:
        selection.add(paragraphs.touching(page.tree.texts_within(matching(page.tree, options.keep))), "a keep selector")
    return selection
