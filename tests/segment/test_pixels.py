from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np
import pytest
from PIL import Image

from etl.errors import PagecutError
from etl.segment import ocr
from etl.settings import Settings
from tests.segment.checks import block_texts, blocks_of, checked, example
from tests.segment.drawn import png

ENGLISH = [
    "The ferry leaves the harbour at noon",
    "Granite from the northern quarry",
    "Lanterns light the winter market",
]
COLUMNS = {
    "en": ENGLISH,
    "zh-CN": ["渡轮每天中午离开港口", "北方采石场出产的花岗岩", "灯笼照亮了冬天的市场"],
    "zh-TW": ["渡輪每天中午離開港口", "北方採石場出產的花崗岩", "燈籠照亮了冬天的市場"],
    "ja": ["フェリーは正午に港を出ます", "北の山から石を運びました", "冬の市場に明かりがともります"],
}


def columns(texts, lang="en", styles=("", "background:#14202b;color:#dde", "background:#c9553a;color:#fff")):
    cells = "".join(
        f'<div style="padding:60px;{style}">{text}</div>' for text, style in zip(texts, styles, strict=True)
    )
    return f'<html lang="{lang}"><body style="display:flex;font:18px sans-serif">{cells}'


@pytest.mark.parametrize("lang", COLUMNS)
def test_light_dark_and_tinted_columns_are_read_and_mapped(render, lang):
    layout = render(columns(COLUMNS[lang], lang), segmenter="pixels")
    result = checked(layout, segmenter="pixels")
    assert (result.segmenter, result.fallback_reason) == ("pixels", None)
    assert block_texts(layout, result) == COLUMNS[lang]
    assert result.mapped_share > 0
    for read, true in zip(result.ocr_texts, COLUMNS[lang], strict=True):
        assert SequenceMatcher(None, read, true).ratio() > 0.75


@pytest.mark.parametrize("options", [{"text_mapping": "published"}, {"text_mapping": "published", "gram_unit": "word"}])
def test_the_published_mapping(render, options):
    layout = render(columns(ENGLISH), segmenter="pixels")
    assert blocks_of(layout, segmenter="pixels", **options) == ENGLISH


def test_text_lands_in_its_block_without_the_help_of_its_box(render):
    layout = example(render, "zh-sea-salt.html", segmenter="pixels")
    true = layout.geometry.text_boxes
    blind = replace(layout.geometry, text_boxes=true * 0, boxes=layout.geometry.boxes * 0)
    result = checked(replace(layout, geometry=blind), segmenter="pixels")
    centres, boxes = (true[:, :2] + true[:, 2:]) / 2, result.boxes[result.text_blocks]
    landed = ((centres >= boxes[:, :2]) & (centres <= boxes[:, 2:])).all(axis=1)
    assert np.average(landed, weights=list(map(len, layout.texts))) >= 0.95
    assert len(result.boxes) >= 6


def test_a_page_taller_than_tesseract_takes(render, monkeypatch):
    monkeypatch.setattr(ocr, "_SHEET_HEIGHT", 60)  # and one sheet for each line
    layout = render("".join(f'<p style="margin-bottom:12000px">{text}</p>' for text in ENGLISH), segmenter="pixels")
    result = checked(layout, segmenter="pixels")
    assert layout.geometry.height > 32_767
    assert result.ocr_texts == ENGLISH


def test_a_number_of_segments_and_hidden_text(render):
    layout = render(columns(ENGLISH) + "<p hidden>Secret</p>", segmenter="pixels")
    result = checked(layout, segmenter="pixels", granularity="1")
    assert block_texts(layout, result) == [" ".join(ENGLISH), "Secret"]
    assert result.ocr_texts[1] is None


def test_without_a_picture_or_a_match_it_falls_back_and_says_so(render):
    layout = render(columns(ENGLISH), segmenter="pixels")
    for change, segmenter, reason in [
        ({"picture": []}, "gaps", "no picture"),
        ({"picture": [], "geometry": None}, "structure", "no picture"),
        ({"picture": [png(Image.new("RGB", (1280, 1024)))]}, "gaps", "shows no text"),
        ({"texts": ["xxxx", "yyyy", "zzzz"]}, "gaps", "no text of the page was found"),
    ]:
        result = checked(replace(layout, **change), segmenter="pixels")
        assert result.segmenter == segmenter
        assert reason in result.fallback_reason


def test_a_missing_language_is_named(render, monkeypatch):
    with pytest.raises(PagecutError, match=r"language xyz_abc.*tesseract-ocr-xyz-abc"):
        ocr.check_tesseract(Settings(ocr_languages="eng+xyz_abc"))
    for module in "ocr", "pixels.languages":
        monkeypatch.setattr(f"etl.segment.{module}.installed_languages", lambda: {"eng"})
    russian = checked(render("<p>Паром уходит в полдень</p>", segmenter="pixels"), segmenter="pixels")
    assert russian.segmenter == "gaps"
    assert "tesseract-ocr-rus" in russian.fallback_reason
    german = checked(render("<html lang=de><p>Das Schiff legt mittags ab</p>", segmenter="pixels"), segmenter="pixels")
    assert german.segmenter == "pixels"
    assert "tesseract-ocr-deu" in german.fallback_reason


def test_a_missing_tesseract_is_named_only_where_it_is_needed(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    ocr.installed_languages.cache_clear()
    ocr.check_tesseract(Settings(ocr="off"))
    with pytest.raises(PagecutError, match="needs Tesseract"):
        ocr.check_tesseract(Settings())
