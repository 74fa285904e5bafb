"""Content that the file holds in one place and the visitor sees in another: streamed parts and srcdoc frames."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from etl.web.html import parse

# React streams a late part into a hidden element, and then calls one of these to move it to its place.
_MOVE = re.compile(r"""\$R([CRS])\(\s*["']([\w:.-]+)["']\s*,\s*["']([\w:.-]+)["']""")
_MOST_MOVES = 300  # each searches the document
_BOUNDARY_STARTS = ("<!--$-->", "<!--$?-->", "<!--$!-->", "<!--$~-->")
_BOUNDARY_END = "<!--/$-->"

_MOST_FRAMES = 20
_LEAST_FRAME_CHARACTERS = 100  # a frame with less is a player or a button


def put_streamed_parts_in_place(document: LexborHTMLParser) -> None:
    """Do what the page's own inline scripts would: move each part to its place, and take its fallback away."""
    if not document.tags("template"):
        return
    moves = [move for script in document.tags("script") for move in _MOVE.findall(script.text())]
    for kind, first_id, second_id in moves[:_MOST_MOVES]:
        is_segment = kind == "S"  # it has no fallback, and names its source first
        place_id, part_id = (second_id, first_id) if is_segment else (first_id, second_id)
        place, part = document.css_first(f'template[id="{place_id}"]'), document.css_first(f'[id="{part_id}"]')
        if place is None or part is None or _lies_in(place, part):
            continue
        fallback = [] if is_segment else _fallback_after(place)
        if any(_lies_in(part, node) for node in fallback):
            continue
        for child in list(part.iter(include_text=True)):
            place.insert_before(child)
        for node in (*fallback, place, part):
            node.decompose(recursive=False)


def _lies_in(node: LexborNode | None, ancestor: LexborNode) -> bool:
    while node is not None and node.mem_id != ancestor.mem_id:
        node = node.parent
    return node is not None


def _fallback_after(place: LexborNode) -> list[LexborNode]:
    """Return the nodes up to the comment that ends the boundary, or none if it has no end."""
    nodes: list[LexborNode] = []
    depth, node = 0, place.next
    while node is not None:
        comment = node.html if node.is_comment_node else ""
        depth += (comment in _BOUNDARY_STARTS) - (comment == _BOUNDARY_END)
        if depth < 0:
            return nodes
        nodes.append(node)
        node = node.next
    return []


def open_srcdoc_frames(document: LexborHTMLParser) -> None:
    """Replace each frame that holds its own text by that text. Its styles are dropped, as they would reach the page."""
    frames = [frame for frame in document.tags("iframe") if "srcdoc" in frame.attrs]
    for frame in frames[:_MOST_FRAMES]:
        inner = parse(f"<!doctype html><body><div>{frame.attrs.get('srcdoc') or ''}")
        inner.strip_tags(["script", "style", "link", "meta", "base", "title"])
        content = inner.css_first("body > div")
        if content is None or len(content.text(strip=True)) < _LEAST_FRAME_CHARACTERS:
            continue
        for name in ("id", "class", "hidden", "style"):
            if name in frame.attrs:
                content.attrs[name] = frame.attrs.get(name) or ""
        frame.replace_with(content)
