"""Pages with exact labels, to train on: `python -m bench.made_pages TOOLS FOLDER`, after scripts/install-themes.sh.

Themes are filled with the corpus's texts. A made page has the host of its text, and takes its teasers and comments from
the same group of sites, so a cross-validation never trains on a text that it tests on.
"""

import argparse
import io
import json
import random
import re
import tomllib
from collections import defaultdict
from html import escape, unescape
from pathlib import Path

import gcld3
from selectolax.lexbor import LexborHTMLParser
from warcio import StatusAndHeaders, WARCWriter

from bench.made_parts import Parts, headline_of
from bench.made_themes import BODY, TITLE, Theme, plain_style, real_themes
from bench.segment_pages import truths
from etl.learn.sites import group_of, site_of
from etl.web.urls import host_of

PAGES = 1400
_SOURCES = ("wcxb", "news", "magic", "press", "world")
_NOT_PROSE = ("forum", "listing", "collection", "product", "service")
_PHRASES = tomllib.loads(Path(__file__).with_name("made_phrases.toml").read_text())
_THEMED_SHARE = 0.35
_PLAIN_KINDS = {"article": 0.82, "listing": 0.07, "forum": 0.05, "empty": 0.06}


def texts_by_group_and_language():
    """Each text is its URL and its lines."""
    identifier, found = gcld3.NNetLanguageIdentifier(0, 1000), defaultdict(list)
    for name in _SOURCES:
        for url, truth in truths(name).items():
            lines = [line for line in map(str.strip, truth["text"].splitlines()) if line]
            if len(lines) > 3 and 80 < max(map(len, lines)) < 2000 and not truth["kind"].startswith(_NOT_PROSE):
                language = identifier.FindLanguage(truth["text"]).language
                found[group_of(site_of(url)), language].append((url, lines))
    return found


def article(parts: Parts, lines: list[str]) -> tuple[str, str]:
    """Return the content of the body's element, with what intrudes on it, and the true text."""
    first = next(number for number, line in enumerate(lines) if len(line) > 80)
    elements = parts.body(lines[first : first + parts.chance.choice([1, 2, 2, 3, 3, 4, 5, 6, 8, 12, 20, 40])])
    text = "\n".join(unescape(re.sub(r"<(?!/?a\b)[^>]+>", "\n", element)) for element in elements)
    text = re.sub(r"\n+", "\n", re.sub(r"</?a\b[^>]*>", "", text)).strip()
    if parts.maybe(0.04):  # a copy for another size of screen
        elements.append(f'<div style="display:none">{"".join(elements[: parts.chance.randint(1, 4)])}</div>')
    for part, probability in ((parts.inline_teaser, 0.4), (parts.advert, 0.1), (parts.message, 0.06)):
        for _ in range(parts.chance.randint(1, 2) * parts.maybe(probability)):
            elements.insert(parts.chance.randint(1, len(elements)), part())
    for part, probability in ((parts.offer, 0.22), (parts.message, 0.08), (parts.share, 0.1), (parts.teasers, 0.05)):
        if parts.maybe(probability):
            elements.append(part())
    return "".join(elements), text


def after_the_body(parts: Parts) -> str:
    chances = {parts.share: 0.15, parts.biography: 0.1, parts.offer: 0.12, parts.message: 0.08, parts.teasers: 0.4}
    return "".join(
        part() for part, probability in (chances | {parts.comments: 0.25}).items() if parts.maybe(probability)
    )


def themed(parts: Parts, theme: Theme, title: str, lines: list[str]) -> tuple[str, str, str]:
    is_manual = theme.kind == "documentation"
    content, text = (
        ("".join(parts.body(lines[:40])), "\n".join([title, *lines[:40]])) if is_manual else article(parts, lines)
    )
    document = LexborHTMLParser(theme.html.replace(BODY, '<p id="made"></p>'))
    holder = document.css_first("#made").parent
    if not is_manual:
        (holder.parent if holder.parent.tag == "article" else holder).insert_after("AFTERMARK")
    for script in document.css("script"):
        script.decompose()
    for link in document.css("link[href]"):
        address = link.attrs["href"]
        link.attrs["href"] = address if "//" in address else f"https://{theme.name}.example/{address.lstrip('./')}"
    html = document.html.replace("BODYMARK", escape(lines[0][:150])).replace(TITLE, escape(title))
    html = html.replace('<p id="made"></p>', content).replace("AFTERMARK", after_the_body(parts))
    return html.replace("</body>", parts.notice() * parts.maybe(0.2) + "</body>"), text, theme.kind


def plain(parts: Parts, title: str, lines: list[str]) -> tuple[str, str, str]:
    chance, maybe = parts.chance, parts.maybe
    [kind] = chance.choices(list(_PLAIN_KINDS), list(_PLAIN_KINDS.values()))
    after = byline = ""
    if kind == "listing":
        title, cards = unescape(parts.say("menu")), parts.cards(chance.randint(3, 14))
        content, text = parts.listed(cards), unescape("\n".join([title, *(line for card in cards for line in card)]))
    elif kind == "forum":
        posts = lines[: chance.randint(2, 12)]
        content, text = parts.posts(list(map(escape, posts))).replace('"comment"', '"post"'), "\n".join(posts)
    elif kind == "empty":
        content, text = chance.choice([parts.share, parts.advert, parts.message, str])(), ""
    else:
        content, text = article(parts, lines)
        after, byline = after_the_body(parts), parts.byline() * maybe(0.4)
        if maybe(0.12):
            standfirst = chance.choice([parts.headline(), parts.sentences(1)])
            byline = parts.box(standfirst, "subtitle standfirst lead dek", "p") + byline
            text = f"{unescape(standfirst)}\n{text}"

    headline = "<h{0}>{1}</h{0}>".format(chance.choice([1, 1, 1, 1, 2]), escape(title)) * maybe(
        0.5 if not text else 0.95
    )
    content = parts.box(content, "entry-content article-body text content") if maybe(0.45) else content
    story = (
        parts.box(headline + byline + content, "post story article", "article") if maybe(0.8) else headline + content
    )
    main = parts.box(story + after, "main content page", "main") if maybe(0.6) else story + after
    if maybe(0.25):
        side = parts.box(chance.choice([parts.teasers, parts.menu, parts.offer])(), "sidebar rail", "aside")
        columns = [f'<div style="flex:3">{main}</div>', f'<div style="flex:1">{side}</div>'][:: chance.choice([1, -1])]
        main = f'<div style="display:flex;gap:24px">{"".join(columns)}</div>' if maybe(0.6) else main + side
    site = chance.choice(["The Courier", "Example Daily", "Notes", "Tribune Online"])
    header = parts.box(f"<div>{parts.link(site)}</div>" * maybe(0.6) + parts.menu(), "header top masthead", "header")
    pieces = [header * maybe(0.8 if text else 1), main, parts.footer() * maybe(0.75)]
    pieces.insert(chance.choice([0, 3]), parts.notice() * maybe(0.15))
    stated = f"<title>{escape(title)}{f' | {site}' * maybe(0.5)}</title>" * maybe(0.9)
    html = f'<!doctype html><meta charset="utf-8">{stated}{plain_style(chance)}<body>{"".join(pieces)}'
    return html, text, kind


def write_response(writer: WARCWriter, url: str, media_type: str, content: bytes) -> None:
    headers = StatusAndHeaders("200 OK", [("Content-Type", f"{media_type}; charset=utf-8")], protocol="HTTP/1.1")
    writer.write_record(writer.create_warc_record(url, "response", io.BytesIO(content), http_headers=headers))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path)
    parser.add_argument("folder", type=Path, help="where made.warc.gz and made.truth.jsonl go")
    arguments = parser.parse_args()
    themes = list(real_themes(arguments.tools.resolve(), arguments.tools.resolve() / "themes"))
    arguments.folder.mkdir(parents=True, exist_ok=True)
    pools, chance = texts_by_group_and_language(), random.Random(0)
    keys = [key for key, texts in pools.items() if len(texts) > 1]
    with (
        (arguments.folder / "made.warc.gz").open("wb") as archive,
        (arguments.folder / "made.truth.jsonl").open("w") as labels,
    ):
        writer = WARCWriter(archive)
        for theme in themes:
            for sheet in sorted(theme.site.rglob("*.css")):
                url = f"https://{theme.name}.example/{sheet.relative_to(theme.site)}"
                write_response(writer, url, "text/css", sheet.read_bytes())
        # The root of each pool's size gives rare languages more than their share.
        for number, key in enumerate(chance.choices(keys, [len(pools[key]) ** 0.5 for key in keys], k=PAGES)):
            source, lines = chance.choice(pools[key])
            phrases = _PHRASES.get(key[1]) if chance.random() < 0.85 else None
            parts = Parts(
                chance,
                phrases or chance.choice(list(_PHRASES.values())),
                others=[other for url, other in pools[key] if url != source],
                naming=chance.choice(["telling", "telling", "opaque", "none", "none"]),
                has_landmarks=chance.random() < 0.55,
            )
            title = headline_of(chance, chance.choice(lines))
            is_themed = chance.random() < _THEMED_SHARE
            html, text, kind = (
                themed(parts, chance.choice(themes), title, lines) if is_themed else plain(parts, title, lines)
            )
            slug = "-".join(re.findall(r"[a-z]+", title.lower()))
            path = chance.choice(
                [f"{number}", f"news/{slug}-{number}", f"{number}/page.html", f"2024/{number}/{slug}/"]
            )
            url = f"https://{host_of(source)}/{path}"
            write_response(writer, url, "text/html", html.encode())
            labels.write(json.dumps({"url": url, "text": text, "kind": kind, "made": True}) + "\n")


if __name__ == "__main__":
    main()
