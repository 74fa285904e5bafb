"""The markup reader: a layout without boxes, from the HTML alone."""

import re
from contextlib import suppress
from typing import cast
from urllib.parse import urljoin

import numpy as np
from selectolax.lexbor import LexborHTMLParser, LexborNode

from etl.records.layout import (
    BLOCK,
    BOLD,
    HIDDEN,
    ITALIC,
    LINE_BREAK,
    NO_BREAK,
    PARAGRAPH_BREAK,
    PINNED,
    PREFORMATTED,
    Head,
    Layout,
)

_INHERITED = HIDDEN | PREFORMATTED | BOLD | ITALIC | PINNED
_LEFT_OUT = frozenset({"head", "script", "style", "template", "meta", "link", "-comment"})
_DEFAULT_FLAGS: dict[str, int] = {}
for _flag, _tags in {
    BLOCK: "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li listing main menu nav ol optgroup option p "
    "plaintext pre search section summary table tbody td tfoot th thead tr ul xmp",
    HIDDEN: "datalist desc iframe noembed noframes rp title",
    PREFORMATTED: "listing plaintext pre textarea xmp",
    BOLD: "b h1 h2 h3 h4 h5 h6 strong th",
    ITALIC: "address cite dfn em i var",
}.items():
    for _tag in _tags.split():
        _DEFAULT_FLAGS[_tag] = _DEFAULT_FLAGS.get(_tag, 0) | _flag
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def read_markup(html: str, url: str) -> Layout:
    tree = LexborHTMLParser(html)
    tags: list[str] = []
    attributes: list[dict[str, str]] = []
    parents: list[int] = []
    ends: list[int] = []
    flags: list[int] = []
    first_texts: list[int] = []
    text_ends: list[int] = []
    texts: list[str] = []
    text_parents: list[int] = []
    text_breaks: list[int] = []

    open_nodes: list[LexborNode] = []
    node, parent, blank, pending = tree.root, -1, "", PARAGRAPH_BREAK
    while node is not None or open_nodes:
        if node is None:
            ends[parent], text_ends[parent] = len(tags), len(texts)
            if flags[parent] & BLOCK:
                blank, pending = "", PARAGRAPH_BREAK
            node, parent = open_nodes.pop().next, parents[parent]
            continue
        tag = node.tag or "-comment"
        if tag == "-text":
            text = node.text_content or ""
            if text.strip():
                texts.append(blank + text)
                text_parents.append(parent)
                text_breaks.append(pending)
                blank, pending = "", NO_BREAK
            elif not pending or flags[parent] & PREFORMATTED:
                blank += text
        elif tag not in _LEFT_OUT:
            given = node.attributes
            if None in given.values():
                given = {name: value or "" for name, value in given.items()}
            own = _DEFAULT_FLAGS.get(tag, 0) | (flags[parent] & _INHERITED if open_nodes else 0)
            if "hidden" in given or ("style" in given and _HIDING_STYLE.search(given["style"] or "")):
                own |= HIDDEN
            if own & BLOCK:
                blank, pending = "", PARAGRAPH_BREAK
            elif tag == "br":
                blank, pending = "", PARAGRAPH_BREAK if pending else LINE_BREAK
            parents.append(parent)
            parent = len(tags)
            tags.append(tag.lower())
            attributes.append(cast(dict[str, str], given))
            flags.append(own)
            first_texts.append(len(texts))
            ends.append(0)
            text_ends.append(0)
            open_nodes.append(node)
            node = node.first_child
            continue
        node = node.next

    base = tree.css_first("base[href]")
    if base:
        with suppress(ValueError):
            url = urljoin(url, base.attributes["href"] or "")
    return Layout(
        url=url,
        reader="markup",
        head=read_head(tree),
        tags=tags,
        attributes=attributes,
        parents=np.array(parents, np.int32),
        ends=np.array(ends, np.int32),
        flags=np.array(flags, np.int32),
        first_texts=np.array(first_texts, np.int32),
        text_ends=np.array(text_ends, np.int32),
        texts=texts,
        text_parents=np.array(text_parents, np.int32),
        text_breaks=np.array(text_breaks, np.int32),
    )


def read_head(tree: LexborHTMLParser) -> Head:
    head = Head()
    for node in tree.css("title:not(svg title), meta[content], link[rel], script[type*='ld+json' i]"):
        given = node.attributes
        if node.tag == "title":
            head.title = head.title or " ".join(node.text().split())
        elif node.tag == "script":
            head.json_ld.append(node.text())
        elif node.tag == "link":
            head.links.append(((given["rel"] or "").lower(), given.get("href") or ""))
        else:
            names = {given.get(key) for key in ("name", "property", "itemprop", "http-equiv")}
            head.metas += [(name.lower(), given["content"] or "") for name in sorted(filter(None, names))]
    return head
