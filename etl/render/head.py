"""What a page says of itself."""

from selectolax.lexbor import LexborHTMLParser

from etl.records.layout import Head


def read_head(document: LexborHTMLParser) -> Head:
    head = Head()
    for node in document.tags("title"):
        if not head.title and not node.css_matches("svg title"):
            head.title = " ".join(node.text().split())
    for node in document.tags("meta"):
        given = node.attributes
        if "content" in given:
            names = {given.get(key) for key in ("name", "property", "itemprop", "http-equiv")}
            head.metas += [(name.lower(), given["content"] or "") for name in sorted(filter(None, names))]
    for node in document.tags("link"):
        given = node.attributes
        if "rel" in given:
            head.links.append(((given["rel"] or "").lower(), given.get("href") or ""))
    for node in document.tags("script"):
        if "ld+json" in (node.attrs.get("type") or "").lower():
            head.json_ld.append(node.text())
    return head
