"""Pages whose text is only in an image."""

import base64
import io
import re
import subprocess
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from etl.records.capture import Capture, NoResources


@cache
def _font(size):
    found = subprocess.check_output(["fc-match", "-f", "%{index} %{file}", "sans-serif:lang=zh-cn"], text=True)
    index, _, file = found.partition(" ")
    return ImageFont.truetype(file, size, index=int(index))


def draw_text(paragraphs, size=22, width=750, ink="#222", ground="#fff"):
    font, lines = _font(size), []
    for paragraph in filter(str.strip, paragraphs):
        lines.append("")
        for word in re.findall(r"\s*(?:[^\s\u3000-\uffef]+|\S)", paragraph):
            if font.getlength(lines[-1] + word) > width - 60:
                lines.append("")
            lines[-1] = (lines[-1] + word).lstrip()
        lines.append("")
    step = round(size * 1.6)
    image = Image.new("RGB", (width, 60 + step * len(lines)), ground)
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((30, 30 + step * number), line, ink, font)
    return image


def png(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def img(image):
    return f'<img style="display:block" src="data:image/png;base64,{base64.b64encode(png(image)).decode()}">'


def page(body, title="Notice"):
    html = (
        f'<!doctype html><title>{title}</title><nav><a href="/">Home</a> <a href="/about">About</a></nav>'
        f'<main>{body}</main><footer><a href="/privacy">Privacy</a></footer>'
    )
    return Capture("http://site.example/notice", html, NoResources())


def image_article(paragraphs, **style):
    return page(img(draw_text(paragraphs, **style)))
