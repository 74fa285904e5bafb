from etl import extract_page

URL = "https://news.example/story"
PROSE = (
    "<p>The old swing bridge reopened on Tuesday, fourteen months after inspectors found cracks in its bearing.</p>"
    "<p>Engineers lifted the deck onto barges last spring, and towed it to a yard where the ironwork was mended.</p>"
)


def document(html, url=URL, **options):
    return extract_page(html, url, reader="markup", **options)


def everything(html, **options):
    """The document when all of the page is kept, whatever the model thinks of it."""
    return document(html, keep=("*=body",), **options)
