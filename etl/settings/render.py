"""Options of rendering."""

from typing import Literal

from etl.settings.options import Options, option


class RenderOptions(Options):
    reader: Literal["browser", "markup"] = option("browser", "Render with Chromium, or read the markup only.")
    scripts: Literal["auto", "on", "off"] = option("auto", "Run scripts: auto does for empty shells.")
    render_timeout: float = option(
        30.0, "Seconds that Chromium has for a page. Its scripts get a third of that.", min=0, min_open=True
    )
