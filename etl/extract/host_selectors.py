"""Users' CSS selectors, matched against a layout, since a stored page has no HTML."""

import re

from etl.extract.tree import Mask, Tree
from etl.settings.extract import HostSelector
from etl.web.urls import host_of

_XML_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def matching(tree: Tree, rules: tuple[HostSelector, ...]) -> Mask:
    """The elements that one of the `HOST=SELECTOR` rules names. A host stands for its subdomains too."""
    selectors = [rule.css for rule in rules if rule.applies_to(host_of(tree.layout.url))]
    if not selectors:
        return tree.mask(())

    from lxml import etree
    from lxml.cssselect import CSSSelector

    layout = tree.layout
    elements: list[etree._Element] = []
    for tag, attributes, parent in zip(layout.tags, layout.attributes, layout.parents.tolist(), strict=True):
        name = tag if _XML_NAME.fullmatch(tag) else "unknown"
        valid = {key: _NOT_XML.sub("", value) for key, value in attributes.items() if _XML_NAME.fullmatch(key)}
        elements.append(etree.SubElement(elements[parent], name, valid) if elements else etree.Element(name, valid))
    numbers = {element: number for number, element in enumerate(elements)}
    return tree.mask(numbers[found] for found in CSSSelector(", ".join(selectors), translator="html")(elements[0]))
