"""Options of rendering."""

from typing import Literal

from pydantic import Field

from etl.settings.options import Options


class RenderOptions(Options):
    reader: Literal["browser", "markup"] = Field(
        default="browser", description="Render with Chromium, or read the markup only."
    )
    scripts: Literal["auto", "on", "off"] = Field(
        default="auto", description="Run scripts: auto does for empty shells."
    )
    render_timeout: float = Field(
        default=30.0, gt=0, description="Seconds that Chromium has for a page. Its scripts get a third of that."
    )
