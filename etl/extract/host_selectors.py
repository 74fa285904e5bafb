"""Users' CSS selectors, matched against a layout, since a stored page has no HTML."""

import re

from lxml import etree
from lxml.cssselect import CSSSelector

from etl.extract.tree import LayoutTree
from etl.records.arrays import Mask
from etl.records.layout import Layout
from etl.settings.recipe import HostSelector
from etl.web.urls import host_of

_XML_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def matching(tree: LayoutTree, rules: tuple[HostSelector, ...]) -> Mask:
    """Return the elements that one of the `HOST=SELECTOR` rules names. A host stands for its subdomains too."""
    selectors = [rule.css for rule in rules if rule.applies_to(host_of(tree.layout.url))]
    if not selectors:
        return tree.mask(())
    elements = _lxml_elements(tree.layout)
    numbers = {element: number for number, element in enumerate(elements)}
    select = CSSSelector(", ".join(selectors), translator="html")
    return tree.mask(numbers[found] for found in select(elements[0]))


def _lxml_elements(layout: Layout) -> list[etree._Element]:
    """Return the layout's elements as an lxml tree without text, and without the names that XML forbids."""
    elements: list[etree._Element] = []
    for tag, attributes, parent in zip(layout.tags, layout.attributes, layout.parents.tolist(), strict=True):
        name = tag if _XML_NAME.fullmatch(tag) else "unknown"
        valid = {key: _NOT_XML.sub("", value) for key, value in attributes.items() if _XML_NAME.fullmatch(key)}
        elements.append(etree.SubElement(elements[parent], name, valid) if elements else etree.Element(name, valid))
    return elements
