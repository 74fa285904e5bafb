"""The stage that turns a capture into a layout. All that needs Chromium is here."""

from etl.records.capture import Capture
from etl.records.layout import Layout
from etl.worker import Toolkit


def render(capture: Capture, toolkit: Toolkit) -> Layout:
    return toolkit.renderer.render(capture)
