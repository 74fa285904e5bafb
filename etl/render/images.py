"""Images, frames and players. A box needs only their size, so stand-ins of that size take their place."""

import io
import re
import warnings

from PIL import Image

from etl.records.capture import Resource
from etl.render.chromium import VIEWPORT
from etl.web.stylesheets import resolve

_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original")
_PIXELS = re.compile(r"\s*(\d{1,5})(?:\.\d*)?(?:px)?\s*$")
_LENGTH = re.compile(r"\s*(\d+(?:\.\d+)?)(%?)")
_SIZING_ATTRIBUTES = {
    "width": "width:{};",
    "height": "height:{};",
    "border": "border:{} solid;",
    "hspace": "margin-inline:{};",
    "vspace": "margin-block:{};",
}
_SVG_START = re.compile(rb"<svg\b[^>]{0,2000}")
_SVG_SIZE = re.compile(r"""\s(width|height|viewBox)\s*=\s*["']([^"']*)""")
_DEFAULT_SIZE = (300, 150)  # of a replaced element that states none


def image_url(attributes: dict[str, str], base_url: str) -> str:
    """The image that the page means to show, where a script would have swapped it in too."""
    reference = attributes.get("src", "")
    for name in _LAZY_SOURCES:
        reference = attributes.get(name) or reference
    if not reference:
        reference = attributes.get("srcset", "").strip().partition(" ")[0].rstrip(",")
    return resolve(reference, base_url)


def is_image(tag: str, attributes: dict[str, str]) -> bool:
    return tag == "img" or (tag == "input" and attributes.get("type", "").lower() == "image")


def stand_in_style(tag: str, attributes: dict[str, str], image: Resource | None, data_uri: str) -> str:
    """CSS that gives a stand-in the element's box. Empty for an image of unknown size, which shows its text instead."""
    size = (image and natural_size(image)) or _stated_size(attributes)
    if not size and is_image(tag, attributes):
        return ""
    width, height = size or _DEFAULT_SIZE
    style = f"contain-intrinsic-size:{width}px {height}px;"
    if tag != "iframe":
        style += f"aspect-ratio:auto {width}/{height};"
    for name, template in _SIZING_ATTRIBUTES.items():
        if name in attributes and (length := _LENGTH.match(attributes[name])):
            style += template.format(length[1] + (length[2] or "px"))
    if data_uri and width > VIEWPORT["width"]:
        style += "max-width:calc(100vw - 16px);"  # or the picture would cut its right side off
    return f"{style}content:url({data_uri})" if data_uri else style


def _stated_size(attributes: dict[str, str]) -> tuple[int, int] | None:
    width, height = _PIXELS.match(attributes.get("width", "")), _PIXELS.match(attributes.get("height", ""))
    return (int(width[1]), int(height[1])) if width and height else None


def natural_size(image: Resource) -> tuple[int, int] | None:
    if "svg" in image.content_type:
        start = _SVG_START.search(image.body)
        given = dict(_SVG_SIZE.findall(start[0].decode("latin-1"))) if start else {}
        view = dict(zip(("width", "height"), given.get("viewBox", "").replace(",", " ").split()[2:], strict=False))
        return _stated_size(given) or _stated_size(view) or _DEFAULT_SIZE
    try:
        with warnings.catch_warnings(action="ignore"):  # about decoding it, which is not done here
            return Image.open(io.BytesIO(image.body), formats=("JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP")).size
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
