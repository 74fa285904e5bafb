"""What the page allows: its licence, and the uses that its owner objects to."""

import re
from collections.abc import Iterator

from etl.extract.metadata.addresses import linked_addresses, web_address
from etl.extract.metadata.stated import StatedMetadata, as_list, tidy
from etl.extract.page import AnalysedPage

_LICENSE_METAS = "license dc.license dcterms.license dc.rights.license"
_LONGEST_LICENSE = 300  # characters

_ROBOTS_METAS = ("robots", "pagecut")  # a tag for another crawler by name says nothing to this one
_OPT_OUTS = {
    "noindex": "noindex",
    "none": "noindex",
    "noarchive": "noarchive",
    "nocache": "noarchive",
    "noai": "noai",
}
_TDM_RESERVATION = "tdm-reservation"
# With its value, so that the "none" of "max-image-preview: none" is not read as a directive.
_DIRECTIVE = re.compile(r"[\w-]+(?:\s*:\s*[\w-]+)?")


def find_license(page: AnalysedPage) -> str | None:
    """Return the address of the page's licence, or its name where the page gives no address."""
    return next((stated[:_LONGEST_LICENSE] for stated in _licenses(page) if stated), None)


def find_opt_outs(stated: StatedMetadata) -> list[str]:
    """Return those of noai, noarchive, noindex and tdm-reservation that the page's meta tags declare, in that order."""
    found = set()
    for name, content in stated.all_metas:
        if name in _ROBOTS_METAS:
            directives = _DIRECTIVE.findall(content.lower())
            found |= {_OPT_OUTS[directive] for directive in directives if directive in _OPT_OUTS}
        elif name == _TDM_RESERVATION and content.strip() == "1":
            found.add(_TDM_RESERVATION)
    return sorted(found)


def _licenses(page: AnalysedPage) -> Iterator[str | None]:
    layout, tree = page.layout, page.tree
    yield from linked_addresses(layout, "license")
    for value in page.stated.json_ld_values("license"):
        for work in as_list(value):
            yield tidy(work.get("url") or work.get("@id") or work.get("name") if isinstance(work, dict) else work)
    yield from page.stated.meta(_LICENSE_METAS)
    anchors = page.anchors_by_relation.get("license", [])
    if anchors:
        in_figure = tree.within(tree.tagged("figure"))  # there it is a picture's licence
        references = (layout.attributes[anchor].get("href", "") for anchor in anchors if not in_figure[anchor])
        yield from (web_address(reference, layout.url) for reference in references)
