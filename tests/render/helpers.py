import io

import numpy as np
from PIL import Image

from etl.records.capture import Capture, Resource
from etl.records.layout import LINE_BREAK, PARAGRAPH_BREAK

SITE = "https://site.example"
_TYPES = {"css": "text/css", "js": "text/javascript", "json": "application/json", "png": "image/png"}


class Files:
    """Resources by path. Those in `late` are had only by fetching, like a live page's images and scripts."""

    def __init__(self, files=None, late=None, site=SITE):
        self.files, self.late, self.site = files or {}, late or {}, site
        self.fetched = []

    def get(self, urls, *, fetch=False, cors=False):
        self.fetched += urls if fetch else []
        available = self.files | self.late if fetch else self.files
        found = {}
        for url in urls:
            path = url.removeprefix(self.site)
            if (body := available.get(path)) is not None:
                kind = _TYPES.get(path.partition("?")[0].rpartition(".")[2], "")
                found[url] = Resource(url, kind, body.encode() if isinstance(body, str) else body)
        return found


def page(html, files=None, late=None):
    return Capture(f"{SITE}/", html, Files(files, late))


def png(width, height, color="red"):
    buffer = io.BytesIO()
    Image.new("RGB", (width, height), color).save(buffer, "PNG")
    return buffer.getvalue()


def text_of(layout):
    """Paragraphs are parted by `|`, and lines by `/`."""
    marks = {PARAGRAPH_BREAK: "|", LINE_BREAK: "/"}
    return "".join(marks.get(kind, "") + text for kind, text in zip(layout.text_breaks, layout.texts, strict=True))[1:]


def shown(layout):
    boxes = layout.geometry.text_boxes
    return [text.strip() for text, box in zip(layout.texts, boxes, strict=True) if not np.isnan(box[0])]


def element(layout, name):
    return next(i for i, given in enumerate(layout.attributes) if given.get("id") == name)


def size_of(layout, name):
    left, top, right, bottom = layout.geometry.boxes[element(layout, name)].tolist()
    return right - left, bottom - top
