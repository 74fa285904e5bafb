"""The references that Swagger UI and Redoc draw, as plain headings, paragraphs, tables and code.

Both put an operation's method and path in a button, and much else in widgets, which read as a page's controls.
"""

from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from etl.records.class_names import WHOLLY_BODY
from etl.web.html import parse

_SWAGGER_CONTROLS = (
    ".info .title > span, .info hgroup > a, .try-out, .response-controls, .model-example > .tab, .content-type-wrapper,"
    " .examples-select, .copy-to-clipboard, .opblock-body :is(input, select, textarea)"
)
_REDOC_CONTROLS = "[role=tablist], button:not(:has(.http-verb, .property-name, strong))"
_JSON_INDENT = "  "
_DEEPEST_JSON = 50


def with_plain_references(html: str) -> str:
    """Return the page with such a reference rewritten and marked as body; any other page as it is."""
    if "opblock-summary" not in html and "redoc-wrap" not in html:
        return html
    document = parse(html)
    swagger = document.css(".swagger-ui :is(.information-container, .opblock-tag-section, .operations-virtual)")
    redoc = document.css(".redoc-wrap .api-content")
    for section in swagger:
        _rewrite_swagger(section)
    for section in redoc:
        _rewrite_redoc(section)
    for section in swagger + redoc:
        section.attrs["class"] = f"{WHOLLY_BODY} {section.attrs['class']}"
    return (document.html or html) if swagger or redoc else html


def _rewrite_swagger(section: LexborNode) -> None:
    _remove(section.css(_SWAGGER_CONTROLS))
    for tag in _innermost_first(section, ".opblock-tag"):
        name = escape(tag.attrs.get("data-tag") or _text(tag))
        description = tag.css_first("small")
        _replace(tag, f"<h2 class=opblock-tag>{name}</h2>{description.inner_html if description else ''}")
    for summary in _innermost_first(section, ".opblock-summary"):
        method = _text(summary.css_first(".opblock-summary-method"))
        link = summary.css_first("[data-path]")
        path = (link and link.attrs["data-path"]) or ""
        purpose = escape(_text(summary.css_first(".opblock-summary-description")))
        _replace(summary, f"<h3 class=opblock-summary>{_endpoint(method, path)}</h3><p>{purpose}</p>")
    for table in _innermost_first(section, "table.parameters"):
        _replace(table, _field_table([_swagger_parameter(row) for row in table.css("tr[data-param-name]")]))
    for table in _innermost_first(section, "table.responses-table"):
        _replace(table, "".join(map(_swagger_response, table.css("tr.response"))))


def _swagger_parameter(row: LexborNode) -> tuple[str, str]:
    facts = [_text(row.css_first(".parameter__type")), f"in {row.attrs.get('data-param-in')}"]
    if row.css_first(".parameter__name.required"):
        facts.append("required")
    description = _text(row.css_first(".parameters-col_description"))
    return row.attrs["data-param-name"] or "", f"({', '.join(facts)}) {description}"


def _swagger_response(row: LexborNode) -> str:
    meaning = row.css_first(".response-col_description__inner")
    status = _response(_text(row.css_first(".response-col_status")), _text(meaning))
    details = row.css(".response-col_description > :not(.response-col_description__inner)")
    return status + "".join(detail.html or "" for detail in details)


def _rewrite_redoc(section: LexborNode) -> None:
    _remove(section.css(_REDOC_CONTROLS))
    for sample in _innermost_first(section, ".redoc-json > code"):
        _replace(sample, f"<pre><code class=language-json>{escape(_json_text(sample))}</code></pre>")
    for table in _innermost_first(section, "table:has(td[kind=field]):not(:has(table))"):
        _replace(table, _field_table([_redoc_field(cell) for cell in table.css("td[kind=field]")]))
    for button in _innermost_first(section, "button:has(> strong)"):
        status, _, meaning = _text(button).partition(" ")
        _replace(button, _response(status, meaning))
    for operation in _innermost_first(section, "[data-section-id]:has(.http-verb)"):
        _move_endpoint_up(operation)
    for label in _innermost_first(section, "[role=tabpanel] span:first-child:has(+ div)"):
        if label.parent and _text(label) == "Content type":
            _replace(label.parent, f"<p>{escape(_text(label.parent))}</p>")


def _redoc_field(cell: LexborNode) -> tuple[str, str]:
    name = _text(cell.css_first(".property-name")) or cell.attrs.get("title") or ""
    label = _text(cell).removeprefix(name).strip()
    return name, f"({label}) {_text(cell.next)}" if label else _text(cell.next)


def _move_endpoint_up(operation: LexborNode) -> None:
    """Redoc shows the method and the path in a side panel, which comes after the responses."""
    heading, verb = operation.css_first("h2"), operation.css_first("button > .http-verb")
    if not (heading and verb and verb.parent and verb.parent.parent):
        return
    method = _text(verb)
    path = _text(verb.parent).removeprefix(method).strip()
    heading.insert_after(_fragment(f"<p>{_endpoint(method, path)}</p>"))
    _remove([verb.parent.parent])


def _json_text(node: LexborNode, depth: int = 0) -> str:
    """Each level of a sample is a list, with an item for each line."""
    parts = []
    for child in node.iter(include_text=True):
        if child.tag == "ul" and depth < _DEEPEST_JSON:
            lines = (_JSON_INDENT * (depth + 1) + _json_text(item, depth + 1) for item in child.iter())
            parts.append("\n".join(["", *lines, _JSON_INDENT * depth]))
        elif (node.tag, child.tag) == ("li", "div"):
            parts.append(_json_text(child, depth))
        else:
            parts.append(child.text())
    return "".join(parts)


def _endpoint(method: str, path: str) -> str:
    return f"<code>{escape(method.upper())} {escape(path)}</code>"


def _response(status: str, meaning: str) -> str:
    return f"<p><strong>{escape(status)}</strong> {escape(meaning)}</p>"


def _field_table(fields: list[tuple[str, str]]) -> str:
    rows = "".join(f"<tr><td><code>{escape(name)}</code><td>{escape(meaning)}" for name, meaning in fields)
    return f"<table><tr><th>Name<th>Description{rows}</table>"


def _text(node: LexborNode | None) -> str:
    return " ".join(node.text(separator=" ").split()) if node else ""


def _innermost_first(section: LexborNode, selector: str) -> list[LexborNode]:
    """So that none is used after one around it has been replaced."""
    return section.css(selector)[::-1]


def _fragment(html: str) -> LexborNode:
    wrapper = LexborHTMLParser(f"<div>{html}</div>").css_first("div")
    assert wrapper
    return wrapper


def _replace(node: LexborNode, html: str) -> None:
    node.insert_before(_fragment(html))
    _remove([node])


def _remove(nodes: list[LexborNode]) -> None:
    for node in reversed(nodes):
        node.decompose(recursive=False)
