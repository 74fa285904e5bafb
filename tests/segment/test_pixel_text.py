"""Text that only pixels hold."""

from difflib import SequenceMatcher

import numpy as np
import pytest
from PIL import Image

from etl.records.capture import Capture, Resource
from etl.runners.single_page import make_document
from etl.segment import add_pixel_text
from etl.settings import Settings
from tests.segment.drawn import draw_text, image_article, img, page, png
from tests.support.pages import article, paragraphs

CHINESE = [
    "红树林生长在热带和亚热带的潮间带。涨潮时只有树冠露出水面，退潮后才能看见盘根错节的树根。",
    "密集的根系能够减缓水流、留住泥沙，也为幼鱼和虾蟹提供了藏身之处。台风来临时，一片宽阔的红树林可以明显削弱海浪。",
    "恢复红树林并不只是多种树苗。如果滩涂太低，幼苗被海水浸泡的时间过长，就很难成活。",
]
ENGLISH = paragraphs(3, 2)


def recall(wanted, found):
    wanted, found = "".join("".join(wanted).split()), "".join(found.split())
    return sum(run.size for run in SequenceMatcher(None, wanted, found, False).get_matching_blocks()) / len(wanted)


def photo(seed):
    noise = np.random.default_rng(seed).integers(0, 255, (40, 60, 3), np.uint8)
    image = Image.fromarray(noise).resize((750, 500), Image.Resampling.BICUBIC)
    image.paste(draw_text(["Harbour Cafe"], width=260).crop((20, 25, 200, 70)), (500, 420))
    return image


@pytest.mark.parametrize(
    ("text", "style"), [(ENGLISH, {}), (CHINESE, {}), (ENGLISH, {"ink": "#e8e0c8", "ground": "#203040"})]
)
def test_an_article_drawn_as_one_image_comes_back(render, text, style):
    document = make_document(render(image_article(text, **style)), Settings())
    assert recall(text, document.text) > 0.93
    assert len(document.text.split("\n\n")) == len(text)
    assert document.used_ocr
    assert all((block.ocr_confidence is not None) == bool(block.body_text) for block in document.blocks)


def test_slices_keep_their_place_among_the_other_text(render):
    first, second = (img(draw_text([paragraph])) for paragraph in ENGLISH)
    before = render(page(f"<div>Start {first} middle {second}</div>"))
    layout = add_pixel_text(before, Settings())
    assert [layout.tags[parent] for parent in layout.text_parents] == ["a", "a", "div", "img", "div", "img", "a"]
    assert list(layout.ocr_confidences) == [3, 5]
    for element, end in enumerate(layout.ends):
        under = [text for text, parent in enumerate(layout.text_parents) if element <= parent < end]
        assert under == list(range(layout.first_texts[element], layout.text_ends[element]))
    assert len(before.texts) == 5


def test_a_canvas_is_read(render):
    lines = [ENGLISH[0][start : start + 60] for start in range(0, 240, 60)]
    script = f"c = document.querySelector('canvas').getContext('2d'); c.font = '20px serif'; {lines}"
    script += ".forEach((line, n) => c.fillText(line, 20, 40 + 32 * n))"
    layout = render(page(f"<canvas width=800 height=400></canvas><script>{script}</script>"))
    assert recall(lines, make_document(layout, Settings()).text) > 0.93


def test_a_live_image_of_unknown_size_is_fetched_and_read(render):
    class Live:
        def get(self, urls, *, fetch=False):
            return {url: Resource(url, "image/png", png(draw_text(ENGLISH))) for url in urls if fetch}

    layout = render(Capture("http://site.example/", "<h1>Notice</h1><img src=/a.png>", Live()))
    assert recall(ENGLISH, make_document(layout, Settings()).text) > 0.93


def test_an_icon_of_unknown_size_costs_no_picture(render):
    class Live:
        def get(self, urls, *, fetch=False):
            return {url: Resource(url, "image/png", png(Image.new("RGB", (40, 40)))) for url in urls if fetch}

    assert not render(Capture("http://site.example/", "<h1>Notice</h1><img src=/a.png>", Live())).picture


def test_a_photo_gallery_gains_nothing_and_costs_no_ocr(render, monkeypatch):
    monkeypatch.delattr("etl.segment.pixels.image_text.read_lines")
    layout = render(page("".join(img(photo(seed)) for seed in range(3))))
    assert layout.picture
    assert add_pixel_text(layout, Settings()) is layout


def test_text_laid_over_an_image_is_not_doubled(render):
    over = f'<p style="position:absolute;top:60px;width:600px">{ENGLISH[0]}</p>'
    layout = render(page(img(Image.new("RGB", (750, 300), "#def")) + over))
    assert layout.picture
    assert add_pixel_text(layout, Settings()) is layout


def test_an_ordinary_article_is_read_only_when_asked(render):
    html = article(1).replace("</article>", img(draw_text(["High water is at noon today"])) + "</article>")
    assert not render(html).picture
    assert "High water is at noon today" in add_pixel_text(render(html, ocr="on"), Settings(ocr="on")).texts
    assert not render(image_article(ENGLISH), ocr="off").picture


def test_a_missing_language_is_named_in_the_row(render, monkeypatch):
    for module in "ocr", "pixels.languages", "pixels.image_text":
        monkeypatch.setattr(f"etl.segment.{module}.installed_languages", lambda: {"eng"})
    document = make_document(render(image_article(CHINESE)), Settings())
    assert not document.used_ocr
    assert "tesseract-ocr-chi-sim" in document.fallback_reason


def test_an_image_laid_over_its_placeholder_is_read_once(render):
    image = f'<div style="position:absolute;top:60px">{img(draw_text(ENGLISH))}</div>'
    assert len(add_pixel_text(render(page(image * 2)), Settings()).ocr_confidences) == len(ENGLISH)
