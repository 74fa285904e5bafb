"""One page from layout to document: the path that every driver shares."""

from functools import partial
from typing import TYPE_CHECKING

from etl.extract.document import extract
from etl.records.document import Document
from etl.records.layout import Layout
from etl.render.renderer import Renderer
from etl.segment import add_pixel_text, segment, wants_picture
from etl.settings import Settings

if TYPE_CHECKING:
    from etl.render.chromium import Chromium


def renderer_for(settings: Settings, chromium: "Chromium | None" = None) -> Renderer:
    return Renderer(settings, partial(wants_picture, options=settings), chromium)


def make_document(layout: Layout, settings: Settings) -> Document:
    layout = add_pixel_text(layout, settings)
    return extract(layout, segment(layout, settings), settings)
