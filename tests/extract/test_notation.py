"""What a page says by position or by a stroke keeps its meaning in the text and in Markdown."""

import pytest

from etl import extract_page
from etl.records.words import count_words
from tests.extract.helpers import PROSE, URL, document, everything


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("2<sup>30</sup> bytes", "2³⁰ bytes"),
        ("10<sup>&minus;<i>3</i></sup> m", "10⁻³ m"),
        ("H<sub>2</sub>O", "H₂O"),
        ("e<sup>2x+1</sup> and V<sub>max</sub>", "e^(2x+1) and V_max"),
        ("2<sup>k</sup> and x<sup>a</sup>", "2^k and x^a"),
        ("the 21<sup>st</sup>, le 2<sup>e</sup>, Acme<sup>®</sup>", "the 21st, le 2e, Acme®"),
        ("1<sup>1</sup>&frasl;<sub>2</sub> cups", "1 1⁄2 cups"),
        ('in 1911<sup><a href="#n">1</a></sup>', "in 1911[1]"),
        ('in 1911<a href="#n"><sup>1</sup></a>', "in 1911[1]"),
        ('in 1911<sup><a href="#n"><span>[</span>1<span>]</span></a></sup>', "in 1911[1]"),
        ('in 1911<sup>[<a href="#n">1</a>]</sup>', "in 1911[1]"),
        ("<math><msup><mn>2</mn><mn>30</mn></msup></math>", "2^30"),
        ("<math><mn>1</mn><mfrac><mn>1</mn><mrow><mi>n</mi><mo>+</mo><mn>2</mn></mrow></mfrac></math>", "1(1/(n+2))"),
        ("<del><span>£</span>480</del> £350", "~~£480~~ £350"),
    ],
)
def test_text(html, text):
    result = everything(f"<p>{html}")
    assert result.text == text
    assert result.word_count == count_words(text)
    assert [block.body_text for block in result.blocks] == [text]


def test_struck_text_is_struck_in_markdown_around_its_other_markup():
    assert everything("<p><s>on <b>Monday</b></s> Friday ~~").markdown == "~~on **Monday**~~ Friday \\~\\~"


@pytest.mark.parametrize("reader", ["markup", "browser"])
@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<p>was <span style="text-decoration: line-through">9</span> 5', "was ~~9~~ 5"),
        ('<p>10<span style="vertical-align: super">3</span> t', "10³ t"),
        ('<div style="white-space: pre-line">one\ntwo\n\nthree</div>', "one\ntwo\n\nthree"),
        ("<style>.c { font-family: monospace; white-space: pre }</style><div class=c>if a:\n  b</div>", "if a:\n  b"),
    ],
)
def test_styles_say_the_same_as_tags(html, text, reader):
    assert extract_page(html, URL, reader=reader, keep=("*=body",)).text == text


def test_the_title_keeps_its_notation():
    assert (
        document(f"<title>CO2 levels rise</title><h1>CO<sub>2</sub> levels rise</h1>{PROSE}").title == "CO₂ levels rise"
    )
