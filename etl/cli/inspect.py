"""`pagecut inspect`"""

from pathlib import Path
from typing import Any

import click

from etl.cli._options import settings_from, with_options
from etl.errors import PagecutError
from etl.export.output import output
from etl.records.capture import PageError
from etl.records.layout import Layout
from etl.settings import Settings
from etl.settings.extract import ExtractOptions
from etl.settings.fetch import FetchOptions
from etl.settings.render import RenderOptions
from etl.settings.segment import SegmentOptions


@with_options(RenderOptions, SegmentOptions, ExtractOptions, FetchOptions)
@click.command("inspect")
@click.argument("source")
@click.option("-o", "--output", "path", type=Path, required=True, metavar="FILE", help="The HTML file to write.")
@click.option("--url", help="Which page of an archive or folder to show.  [default: the first]")
def command(source: str, path: Path, url: str | None, **options: Any) -> None:
    """Draw one page's blocks, and why each was kept or dropped.

    SOURCE is a URL, a saved page, an archive or a folder. No database is used, and the page's scripts are not run
    unless --scripts is given.
    """
    from etl.extract.document import extract
    from etl.segment import add_pixel_text, segment
    from etl.segment.distribution import page_gaps
    from etl.views.inspection import histogram, inspection_page

    settings = settings_from(options | {"scripts": options["scripts"] or "off"})
    with output(path) as file:
        try:
            url, layout = _pictured(source, url, settings)
            layout = add_pixel_text(layout, settings)
            segmentation = segment(layout, settings)
            document = extract(layout, segmentation, settings)
        except PageError as error:
            raise PagecutError(f"cannot inspect the page: {error}") from None
        gaps = histogram(*page_gaps(layout, segmentation, settings), segmentation.threshold)
        file.write(inspection_page(url, document, layout.picture, gaps).encode(errors="replace"))
    click.echo(f"Wrote {path}: {len(document.blocks)} blocks, {document.word_count} words of body", err=True)


def _pictured(source: str, wanted: str | None, settings: Settings) -> tuple[str, Layout]:
    from etl.render.renderer import Renderer
    from etl.stages.standalone import captures_of
    from etl.web.urls import without_credentials

    with Renderer(settings, lambda _: True) as renderer:
        renderer.start()
        for url, capture in captures_of(source, settings):
            if wanted in (None, url, capture.url):
                return without_credentials(url), renderer.render(capture)
    raise PagecutError(
        f"{without_credentials(source)}: no readable page" + (f" with the URL {wanted}" if wanted else "")
    )
