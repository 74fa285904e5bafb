"""The parts of a CommonMark tree that a round trip must bring back."""

from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

KINDS = ("headings", "code blocks", "table cells", "list items", "links", "images")
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# Generators set quotes, dashes and dots in type. That is their change, not the extractor's.
_TYPOGRAPHY = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "…": "...", "–": "-", "—": "-"})

Part = tuple[object, ...]  # its kind, and then all that must be equal


def parts_of(markdown: str) -> Counter[Part]:
    return Counter(_parts(SyntaxTreeNode(PARSER.parse(markdown)), ()))


def _parts(node: SyntaxTreeNode, lists: tuple[str, ...]) -> Iterator[Part]:
    """`lists` has the tags of the lists around the node, so that a wrong nesting is a miss."""
    match node.type:
        case "heading":
            yield "headings", node.tag, _text(node)
        case "fence" | "code_block":
            yield "code blocks", "\n".join(line.rstrip() for line in node.content.strip("\n").splitlines())
        case "th" | "td" if _text(node):
            yield "table cells", node.parent.children.index(node), _text(node)
        case "bullet_list" | "ordered_list":
            lists += (node.tag,)
        case "list_item":
            yield "list items", lists, " ".join(_text(child) for child in node.children if child.type == "paragraph")
        case "link" if str(node.attrs["href"]).startswith(("http://", "https://")):
            yield "links", unquote(str(node.attrs["href"])), _text(node)
        case "image":
            yield "images", unquote(str(node.attrs["src"])), _text(node)
    for child in node.children:
        yield from _parts(child, lists)


def _text(node: SyntaxTreeNode) -> str:
    text = " ".join("".join(map(_text_under, node.children)).split()).translate(_TYPOGRAPHY)
    return text.replace("---", "-").replace("--", "-")


def _text_under(node: SyntaxTreeNode) -> str:
    if node.type == "image":  # it is a part of its own
        return ""
    if node.type in ("softbreak", "hardbreak"):
        return " "
    return node.content if node.type in ("text", "code_inline") else "".join(map(_text_under, node.children))
