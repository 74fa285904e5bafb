"""Declarative shadow roots, flattened: a host's children are its shadow tree, and a slot's are what fills it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

from selectolax.lexbor import LexborNode

# Attributes that mark the seams, so that build.js can put the real trees together again.
HOST = "shadowrootmode"
FILLED_SLOT = "assigned"

_Slottables = dict[str, list[tuple[LexborNode, "_Slottables | None"]]]


@dataclass(slots=True)
class _FlatNode:
    """Has as much of a LexborNode as the walk reads."""

    tag: str | None
    attributes: dict[str, str | None]
    text_content: str | None = None
    first_child: "_FlatNode | None" = None
    next: "_FlatNode | None" = None

    @property
    def tag_id(self) -> str | None:
        return self.tag

    def text(self) -> str:
        return self.text_content or ""

    def adopt(self, children: list["_FlatNode"]) -> None:
        self.first_child = children[0] if children else None
        for child, following in pairwise(children):
            child.next = following


def flatten(root: LexborNode) -> LexborNode:
    top = _FlatNode("", {})
    work: list[tuple[_FlatNode, list[tuple[LexborNode, _Slottables | None]]]] = [(top, [(root, None)])]
    leftovers: list[tuple[_FlatNode, _Slottables]] = []
    while work or leftovers:
        if not work:
            # What no slot shows is kept, hidden, at the end of its host.
            host, unshown = leftovers.pop()
            if nodes := [pair for pairs in unshown.values() for pair in pairs if pair[0].text().strip()]:
                holder = _FlatNode("span", {"style": "display:none"})
                host.adopt([*_siblings(host.first_child), holder])
                work.append((holder, nodes))
            continue
        parent, sources = work.pop()
        copies = [_copy(node) for node, _ in sources]
        parent.adopt(copies)
        for copy, (node, slottables) in reversed(list(zip(copies, sources, strict=True))):
            if node.is_element_node:
                children = _flat_children(copy, node, slottables)
                if HOST in copy.attributes and children[1] is not None:
                    leftovers.append((copy, children[1]))
                work.append((copy, children[0]))
    return cast(LexborNode, top.first_child)


def _copy(node: LexborNode) -> _FlatNode:
    if not node.is_element_node:
        return _FlatNode(node.tag, {}, node.text_content)
    return _FlatNode(node.tag, node.attributes, node.text() if node.tag == "style" else None)


def _flat_children(
    copy: _FlatNode, node: LexborNode, slottables: _Slottables | None
) -> tuple[list[tuple[LexborNode, _Slottables | None]], _Slottables | None]:
    """The node's children in the flat tree, each with what its own tree's slots may take; and a host's slottables."""
    children = list(node.iter(include_text=True))
    shadow = next((child for child in children if child.tag == "template" and HOST in child.attributes), None)
    if shadow is not None:
        copy.attributes[HOST] = "open"
        light: _Slottables = {}
        for child in children:
            if child.is_text_node or (child.is_element_node and child.tag != "template"):
                name = "" if child.is_text_node else child.attributes.get("slot") or ""
                light.setdefault(name, []).append((child, slottables))
        return [(child, light) for child in shadow.template_fragments()[0].iter(include_text=True)], light
    if node.tag == "slot" and slottables and (filling := slottables.pop(copy.attributes.get("name") or "", None)):
        copy.attributes[FILLED_SLOT] = ""
        return filling, None
    return [(child, slottables) for child in children], None


def _siblings(node: _FlatNode | None) -> Iterator[_FlatNode]:
    while node is not None:
        yield node
        node = node.next
