"""From a layout to its blocks, and the text that only its pixels hold.

What works on pixels needs scipy, Pillow and pytesseract, so it is imported only for a page that has a picture.
"""

from dataclasses import replace

from etl.records.document import Segmentation
from etl.records.layout import Layout, PictureWish
from etl.segment.blocks import with_signs_joined
from etl.segment.body_images import images_to_read, unmeasured_images
from etl.segment.gaps import segment_by_threshold
from etl.segment.learned.segmenter import segment_by_model, segment_by_structure
from etl.segment.ocr import UnreadablePictureError
from etl.settings.recipe import SegmentOptions

_DEFAULTS = SegmentOptions()
_CUTTING_OPTIONS = ("segmenter", "gap_threshold", "granularity")


def segment(layout: Layout, options: SegmentOptions) -> Segmentation:
    """Return each text node's block. Where pixels are asked for and cannot be read, gaps stand in, with the reason."""
    segmentation = with_signs_joined(layout, _segment_as_asked(layout, options))
    if any(getattr(options, name) != getattr(_DEFAULTS, name) for name in _CUTTING_OPTIONS):
        segmentation.default_blocks = segment(layout, _DEFAULTS).text_blocks
    return segmentation


def _segment_as_asked(layout: Layout, options: SegmentOptions) -> Segmentation:
    if options.segmenter == "gaps":
        return _segment_without_pixels(layout, options)
    try:
        if not layout.picture:
            raise UnreadablePictureError("the layout has no picture")
        from etl.segment.pixels.scan import scan_picture, segment_scan

        return segment_scan(layout, scan_picture(layout, options), options)
    except UnreadablePictureError as error:
        return replace(_segment_without_pixels(layout, options), fallback_reason=f"pixels: {error}")


def wants_picture(layout: Layout, options: SegmentOptions) -> PictureWish:
    """Return whether the renderer should take a picture of the page, or for which images if they are large enough."""
    if layout.geometry is None:
        return False
    if options.segmenter == "pixels":
        return True
    at_any_size = dict.fromkeys(images_to_read(layout, layout.geometry, options.ocr).tolist(), (0, 0))
    return unmeasured_images(layout, layout.geometry, options.ocr) | at_any_size


def add_pixel_text(layout: Layout, options: SegmentOptions) -> Layout:
    """Return the layout itself, or a copy with the text of its images and canvases as text nodes under them."""
    if layout.geometry is None or not layout.picture or layout.ocr_confidences:
        return layout
    images = images_to_read(layout, layout.geometry, options.ocr)
    if not len(images):
        return layout
    from etl.segment.pixels.image_text import with_pixel_text

    try:
        return with_pixel_text(layout, layout.geometry, images, options)
    except UnreadablePictureError as error:
        return replace(layout, fallback_reason=layout.fallback_reason or f"ocr: {error}")


def _segment_without_pixels(layout: Layout, options: SegmentOptions) -> Segmentation:
    if layout.geometry is None:
        return segment_by_structure(layout, options.granularity)
    if options.gap_threshold == "learned":
        return segment_by_model(layout, layout.geometry, options.granularity)
    return segment_by_threshold(layout, layout.geometry, options)
