"""From a layout to its blocks, and the text that only its pixels hold."""

from etl.records.document import Segmentation
from etl.records.layout import Layout
from etl.segment.gaps import segment_by_threshold
from etl.segment.learned import segment_by_model
from etl.segment.structure import segment_by_structure
from etl.settings.segment import SegmentOptions


def segment(layout: Layout, options: SegmentOptions) -> Segmentation:
    if layout.geometry is None:
        return segment_by_structure(layout, options.granularity)
    if options.gap_threshold == "learned":
        return segment_by_model(layout, layout.geometry, options.granularity)
    return segment_by_threshold(layout, layout.geometry, options)


def wants_picture(layout: Layout, options: SegmentOptions) -> bool:
    return False


def add_pixel_text(layout: Layout, options: SegmentOptions) -> Layout:
    return layout
