"""Which paragraphs are the body: the selector's choice, and then the user's."""

from dataclasses import dataclass, field

import numpy as np

from etl.extract.extent import outside_the_body
from etl.extract.features.inputs import inputs_of
from etl.extract.host_selectors import matching
from etl.extract.lone_story import story_under_headline
from etl.extract.model import Model
from etl.extract.page import Page
from etl.extract.prediction import Prediction
from etl.extract.repeats import repeats
from etl.extract.roles import reader_comments
from etl.extract.rules import judge_blocks
from etl.records.arrays import Mask, Numbers
from etl.records.document import Segmentation
from etl.settings.extract import ExtractOptions

_LEAST_FOR_EXHIBIT = 0.1  # probability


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
        selection = _learned(page, prediction)
    selection.confidence = prediction.confidence(selection.kept, model.calibration)
    selection.page_type = prediction.page_type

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


def _learned(page: Page, prediction: Prediction) -> Selection:
    """Also takes what is ruled out from the prediction, so that the confidence does not count on it."""
    reasons: dict[int, str] = {}
    if prediction.page_type == "listing" and (story := story_under_headline(page)) is not None:
        reasons = dict.fromkeys((prediction.best_choice() & ~story).nonzero()[0].tolist(), "apart from the story")
        prediction.narrow_to_article(story)
    first_choice = prediction.best_choice()
    ruled_out = np.zeros(len(first_choice), np.bool_)
    for reason, paragraphs in outside_the_body(
        page, first_choice, is_article=prediction.page_type == "article"
    ).items():
        reasons |= dict.fromkeys((paragraphs & first_choice).nonzero()[0].tolist(), reason)
        ruled_out |= paragraphs
    prediction.probabilities[ruled_out] = 0
    kept = prediction.best_choice() & ~ruled_out
    kept |= _exhibits(page, kept) & (prediction.probabilities > _LEAST_FOR_EXHIBIT)
    repeated = repeats(page, kept, prediction.page_type)
    reasons |= dict.fromkeys(repeated.nonzero()[0].tolist(), "a repeat")
    prediction.probabilities[repeated] = 0
    return Selection(kept & ~repeated, prediction.probabilities, reasons=reasons)


def _exhibits(page: Page, kept: Mask) -> Mask:
    """Code and tables that the body leads into. They are not like prose, so the model is slow to believe in them."""
    paragraphs = page.paragraphs
    is_exhibit = paragraphs.is_data & ~paragraphs.hidden
    exhibits: Mask = is_exhibit & kept[np.maximum.accumulate(np.arange(len(kept)) * ~is_exhibit)]
    return exhibits
