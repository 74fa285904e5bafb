"""The styles that change what a text means, as far as they can be read without a browser."""

import re

from etl.records.layout import FIXED_WIDTH, LOWERED, PREFORMATTED, RAISED, STRUCK, Ints
from etl.render.tree import MarkupTree

_DECLARATION = re.compile(
    r"white-space\s*:\s*(?:pre|break-spaces)|line-through|vertical-align\s*:\s*(?:super|sub)|monospace"
)
_FLAGS_BY_ENDING = {"through": STRUCK, "super": RAISED, "sub": LOWERED, "monospace": FIXED_WIDTH}
_KEPT_WHITESPACE = re.compile(r"white-space\s*:\s*(?:pre|break-spaces)")
_LONE_CLASS = re.compile(r"\s*\.([\w-]+)\s*")
_LONGEST_RULE = 1000  # characters


def text_style_flags(tree: MarkupTree) -> Ints:
    """Return the tree's flags, with those that `style` attributes and the page's simplest rules add."""
    flags = tree.flags.copy()
    class_flags = _whitespace_rules(tree)
    for element, given in enumerate(tree.attributes):
        if "style" in given and (stated := _flags_of(given["style"])):
            flags[element] |= stated
        if class_flags and "class" in given and not class_flags.keys().isdisjoint(names := given["class"].split()):
            flags[element] |= max(class_flags.get(name, 0) for name in names)
    return flags


def _flags_of(declarations: str) -> int:
    flags = 0
    for found in _DECLARATION.findall(declarations):
        flags |= next((flag for ending, flag in _FLAGS_BY_ENDING.items() if found.endswith(ending)), PREFORMATTED)
    return flags


def _whitespace_rules(tree: MarkupTree) -> dict[str, int]:
    """Return the flags of each class that a <style> rule of its own gives significant whitespace."""
    class_flags = {}
    for sheet in tree.document.tags("style"):
        css = sheet.text()
        for found in _KEPT_WHITESPACE.finditer(css):
            before = css[max(found.start() - _LONGEST_RULE, 0) : found.start()].rpartition("}")[2]
            selector, _, declarations = before.partition("{")
            if named := _LONE_CLASS.fullmatch(selector):
                after = css[found.start() : found.start() + _LONGEST_RULE].partition("}")[0]
                class_flags[named[1]] = _flags_of(declarations + after)
    return class_flags
