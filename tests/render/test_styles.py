"""What only the browser knows."""

import random

import pytest

from etl.records import layout as bits
from etl.render import inlining, limits, packing
from etl.store.packing import pack
from tests.render.helpers import element, page, png, shown, size_of, text_of


@pytest.mark.parametrize(
    "wrapper",
    [
        "<div style='display: none'>",
        "<div style='visibility: hidden'>",
        "<div style='opacity: 0'>",
        "<div style='position: absolute; left: -9999px'>",
        "<div style='text-indent: -9999px'>",
        "<div style='height: 0; overflow: hidden'>",
        "<div style='font-size: 0'>",
        "<div style='position: absolute; width: 1px; height: 1px; overflow: hidden'>",
        "<div style='position: absolute; clip: rect(0 0 0 0)'>",
        "<div style='position: fixed; left: 100%'>",
        "<div style='height: 50px; overflow: hidden'><p style='margin-top: 90px'>",
        "<details>",
        "<details><p>",
    ],
)
def test_hidden_text_is_kept_without_a_box(render, wrapper):
    layout = render(page(f"<!doctype html><p>seen</p>{wrapper}unseen"))
    assert (shown(layout), layout.texts) == (["seen"], ["seen", "unseen"])


@pytest.mark.parametrize(
    "wrapper",
    [
        "<div style='visibility: hidden'><p style='visibility: visible'>",
        "<div style='height: 0; overflow: hidden'><p style='position: absolute'>",
        "<div style='height: 50px; overflow: auto'><p style='margin-top: 900px'>",
        "<div style='display: contents'>",
        "<style>p { content-visibility: auto }</style><p style='margin-top: 9000px'>",
        "<style>@keyframes in { to { opacity: 1 } } p { opacity: 0; animation: in 9s 9s forwards }</style><p>",
        "<style>body { display: none; opacity: 0 }</style>",
        "<main style='opacity: 0; min-height: 500px; transition: opacity 9s'><p>",
        "<body><noscript>",
        "<svg><text y=20>",
    ],
)
def test_text_that_shows(render, wrapper):
    layout = render(page(f"<!doctype html>{wrapper}seen"))
    assert shown(layout) == ["seen"]
    assert not (layout.flags & bits.HIDDEN).any()


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<span style=display:block>a</span><span>b</span>", "a|b"),
        ("<div style=display:flex><a>one</a><a>two</a></div>", "one|two"),
        ("<a style=float:left>1</a><a style=float:left>2</a>", "1|2"),
        ("see <a style='display: inline-flex; gap: 9px'><b>this</b><b>link</b></a> now", "see this link now"),
        ("<b style=display:inline-block>w</b><b style=display:inline-block>ord</b>", "word"),
        ("用<code style='display: inline-block; padding: 9px'>ls</code>列出", "用ls列出"),
    ],
)
def test_styles_part_words_but_never_split_a_sentence(render, html, text):
    assert text_of(render(page(html))) == text


def test_styles_of_an_element(render):
    style = """position: sticky; float: left; border-left: 1px solid; border-top: 1px solid transparent;
    font: italic bold 20px serif; white-space: pre; color: color(srgb 1 0 0); background: #123456 url(x.png)"""
    layout = render(page(f"<p id=a style='{style}'>a"))
    a, geometry = element(layout, "a"), layout.geometry
    box = bits.BLOCK | bits.PINNED | bits.FLOATED | bits.BORDER_LEFT | bits.BACKGROUND_IMAGE
    assert layout.flags[a] == box | bits.BOLD | bits.ITALIC | bits.PREFORMATTED
    assert (geometry.font_sizes[a], geometry.colors[a], geometry.backgrounds[a]) == (20, 0xFF0000, 0x123456)
    assert (geometry.backgrounds[0], geometry.width) == (-1, 1280)


@pytest.mark.parametrize(
    ("head", "files"),
    [
        ("<link rel=stylesheet href=css/a.css>", {"/css/a.css": "@import 'b.css';", "/css/b.css": "p{width:77px}"}),
        ("<link rel=stylesheet href=a.css>", {"/a.css": "@import 'a.css'; /*</style>*/ p{width:77px}"}),
        ("<style>p{width:77px}</style><link rel=stylesheet href=a.css media=print>", {"/a.css": "p{width:1px}"}),
        ("<style>@import 'a.css' (max-width: 9px); p{width:77px}</style>", {"/a.css": "p{width:1px!important}"}),
        ("<style>@import 'a.css' layer(x); p{width:77px}</style>", {"/a.css": "#a{width:1px}"}),
        ("<link rel=preload as=style href=a.css onload='this.rel=1'>", {"/a.css": "p{width:77px}"}),
        ("<link rel=stylesheet href=a.css>", {"/a.css": '@charset "gbk"; .正文{width:77px}'.encode("gbk")}),
        ("<style>.md\\:wide{width:77px}</style>", {}),
        ("<style>[data-kind='x'][class*=':wi']{width:77px}</style>", {}),
        ("<style>body > p:nth-child(2){width:77px}</style>", {}),
    ],
)
def test_stylesheets_apply(render, head, files):
    html = f"{head}<body><script></script><p id=a class='正文 md:wide' data-kind=x>a"
    assert size_of(render(page(html, files)), "a")[0] == 77


@pytest.mark.parametrize(
    ("html", "size"),
    [
        ("<img id=a src=a.png>", (40, 20)),
        ("<img id=a src=a.png width=80 alt=text>", (80, 40)),
        ("<img id=a src=blank.gif data-src=a.png>", (40, 20)),
        ("<style>img { max-width: 20px; height: auto }</style><img id=a src=a.png width=40 height=20>", (20, 10)),
        ("<img id=a src=missing.png width=30 height=50 alt=text>", (30, 50)),
        ("<style>iframe { width: 500px }</style><iframe id=a src=x frameborder=0></iframe>", (500, 150)),
    ],
)
def test_images_and_frames_take_their_room(render, html, size):
    assert size_of(render(page(f"<!doctype html>{html}", {"/a.png": png(40, 20)})), "a") == size


def test_resources_past_the_limits_are_left_out(render, monkeypatch):
    count = limits.MAX_RESOURCES + 1
    links = "".join(f"<link rel=stylesheet href={n}.css>" for n in range(count))
    capture = page(f"{links}<p id=a>a", {f"/{n}.css": f"p{{width:{n:03}px}}" for n in range(count)})
    layout = render(capture)
    assert (layout.geometry.stylesheets, layout.missing_resources) == (limits.MAX_RESOURCES, 1)
    monkeypatch.setattr(inlining, "MAX_INLINED_BYTES", 3 * len("p{width:000px}"))
    assert size_of(render(capture), "a")[0] == 2


def test_no_page_leaves_a_trace_in_the_tab(render, monkeypatch):
    monkeypatch.setattr(packing, "_MAX_REMEMBERED_CHARACTERS", 100)
    table = "<style>table { margin: 50 }</style><table id=a><td>Quirks <img src=a width=5 height=5></table>"
    pages = [
        page(f"<body style='font-size: 30px'>{table}"),
        page(f"<!doctype html><body style='font-size: 30px'>{table}"),
        page(f'<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Transitional//EN" "x">{table}'),
        page("<meta http-equiv=refresh content='0;url=/x'><meta http-equiv=content-security-policy content=sandbox>a"),
        page("<html dir=rtl lang=ja><title>picture</title><input autofocus style='margin-top: 5000px'>直"),
        page("<style>@property --x{syntax:'<length>';inherits:true;initial-value:9px}</style><math><mi>x</math>"),
        page("<p style='width: var(--x, 99px)'>直 😀<img name=documentElement><form name=body><input name=append>"),
    ]
    layouts = [render(capture) for capture in pages]
    assert [layout.fallback_reason for layout in layouts] == [None] * len(pages)
    assert [layout.geometry.boxes[element(layout, "a"), 0] for layout in layouts[:3]] == [58, 8, 8]
    for number in random.Random(0).choices(range(len(pages)), k=25):
        assert pack(render(pages[number])) == pack(layouts[number])
