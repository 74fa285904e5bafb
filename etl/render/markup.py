"""The markup reader: a layout without boxes, from the HTML alone."""

from etl.records.layout import Layout
from etl.render.assembly import assemble
from etl.render.text_styles import text_style_flags
from etl.render.tree import MarkupTree, pass_down, read_tree


def read_markup(html: str, url: str) -> Layout:
    return layout_without_boxes(read_tree(html, url))


def layout_without_boxes(tree: MarkupTree) -> Layout:
    return assemble(tree, pass_down(text_style_flags(tree), tree.ends), "markup")
