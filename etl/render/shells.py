"""Whether a page's scripts are worth running, and whether running them gained anything."""

import re

import numpy as np

from etl.records.capture import Resources
from etl.records.layout import Layout
from etl.render.blueprint import CANVAS_PIXELS
from etl.render.tree import Tree, within
from etl.web.stylesheets import resolve

_MOST_SHELL_CHARACTERS = 250
_MOST_CHARACTERS_AROUND_EMPTY_MOUNT = 1500
_MOST_PLACEHOLDER_CHARACTERS = 40  # "Loading, please wait"
_SCRIPTS_TRIED = 20
_FRAME_TAGS = frozenset({"a", "aside", "button", "footer", "header", "nav", "noscript", "select"})
_MOUNT_IDS = frozenset({"app", "root", "__next", "__nuxt", "content", "main"})
_SCRIPT_TYPE = re.compile(r"\s*$|module|.*(?:java|ecma)script", re.IGNORECASE)
# Tracking snippets insert an element too, but none of these.
_WRITES_CONTENT = re.compile(
    r"innerHTML|outerHTML|innerText|textContent|insertAdjacent|createTextNode|document\.write|\.append\(|"
    r"replaceChildren|getContext|\bimport\b"
)


def looks_like_shell(layout: Layout) -> bool:
    """A frame of links and notices, with next to no text of its own."""
    lengths = _lengths(layout, _FRAME_TAGS)
    total = lengths.sum()
    if not _MOST_SHELL_CHARACTERS < total <= _MOST_CHARACTERS_AROUND_EMPTY_MOUNT:
        return bool(total <= _MOST_SHELL_CHARACTERS)
    return any(
        lengths[layout.first_texts[element] : layout.text_ends[element]].sum() <= _MOST_PLACEHOLDER_CHARACTERS
        for element, (tag, given) in enumerate(zip(layout.tags, layout.attributes, strict=True))
        if tag in ("main", "article") or given.get("id") in _MOUNT_IDS
    )


def has_scripts(tree: Tree) -> bool:
    return bool(tree.document.tags("script")) or any("onload" in given for given in tree.attributes)


def has_scripts_that_could_fill_it(tree: Tree, resources: Resources) -> bool:
    """An archive often lacks a page's scripts, and then a second rendering would be paid for nothing."""
    scripts = [node for node in tree.document.tags("script") if _SCRIPT_TYPE.match(node.attributes.get("type") or "")]
    if any(_WRITES_CONTENT.search(node.text()) for node in scripts):
        return True
    urls = [url for node in scripts if (url := resolve(node.attributes.get("src") or "", tree.url))]
    return bool(urls and resources.get(urls[:_SCRIPTS_TRIED], fetch=True))


def gained(before: Layout, after: Layout) -> bool:
    drawn = any(CANVAS_PIXELS in given for given in after.attributes)
    return drawn or _characters(after) > _characters(before)


def _characters(layout: Layout) -> int:
    """Without the notices that ask for scripts, which go when they run."""
    lengths = _lengths(layout, frozenset({"noscript"})).tolist()
    return sum(length for length, text in zip(lengths, layout.texts, strict=True) if "javascript" not in text.lower())


def _lengths(layout: Layout, ignored_tags: frozenset[str]) -> np.ndarray:
    """Of each text node; 0 for those inside the ignored tags."""
    ignored = within(np.fromiter(map(ignored_tags.__contains__, layout.tags), bool), layout.ends)
    lengths = np.fromiter(map(len, map(str.strip, layout.texts)), np.int64)
    return np.where(ignored[layout.text_parents], 0, lengths)
