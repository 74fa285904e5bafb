"""Markdown inside a paragraph: links, emphasis, code and formulas. The page's own text is always escaped."""

import re
from itertools import groupby
from urllib.parse import quote, urljoin

import numpy as np

from etl.extract.paragraphs import LINE, Paragraphs, collapse
from etl.records.arrays import running_total
from etl.records.document import Link
from etl.web.urls import without_credentials

_BOLD, _ITALIC, _CODE, _FORMULA = 1, 2, 4, 8
_SPECIAL = re.compile(r"[\\`*\[\]<~$|_&]")
_HARMLESS = re.compile(r"(?<=[^\W_])_(?=[^\W_])|&(?!#?\w+;)")
_BLOCK_OPENER = re.compile(r"^(?:\d{1,9}(?=[.)](?: |$))|(?=>|#{1,6}(?: |$)|\+(?: |$)|-(?: |$)|[-=: ]+$))", re.MULTILINE)
_BACKTICKS = re.compile(r"`+")
_UNSAFE_IN_URL = re.compile(r"[\x00-\x20\x7f()<>\\\"`|]|\s")
_PLAIN_PATH = re.compile(r"(?:/[\w%-][\w%.-]*)+/?")
_ORIGIN = re.compile(r"https?://[^/?#]+")
_EDGE = " \t\n\r\f\xa0\u3000" + LINE
# `collapse` drops these. They must go before the Markdown is written, or what they kept apart would touch afterwards.
_ZERO_WIDTH = re.compile("[\ufeff\u200b\xad]")
_ENTITY_START = re.compile(r"&(?=#?\w+;)")
_LIVE_IN_TEX = re.compile(r"<(?=\S)|\](?=[(\[:])|!(?=\[)")


def escape(text: str) -> str:
    return _SPECIAL.sub(lambda found: found[0] if _HARMLESS.match(text, found.start()) else "\\" + found[0], text)


def backticks(code: str, at_least: int) -> str:
    """A fence that the code cannot close."""
    return "`" * max([at_least, *(len(run) + 1 for run in _BACKTICKS.findall(code))])


class InlineWriter:
    def __init__(self, paragraphs: Paragraphs) -> None:
        tree = paragraphs.tree
        self._layout, self._pieces, self._formulas = tree.layout, paragraphs.pieces, paragraphs.reading.formulas
        styles = (
            tree.texts_within(tree.tagged("b strong")) * _BOLD
            + tree.texts_within(tree.tagged("i em")) * _ITALIC
            + tree.texts_within(tree.tagged("code kbd samp tt")) * _CODE
        )
        styles[tree.texts_within(tree.tagged("h1 h2 h3 h4 h5 h6 th"))] &= ~_BOLD
        styles[styles >= _CODE] = _CODE
        styles[np.fromiter(self._formulas, np.intp)] = _FORMULA
        self._styles: list[int] = styles.tolist()
        self._anchors: list[int] = paragraphs.node_links.tolist()
        self._marked: list[int] = running_total(styles + paragraphs.node_links > 0).tolist()
        self._urls: dict[str, str] = {}
        self.links: list[Link] = []

    def write(self, start: int, end: int, text: str) -> str:
        """The Markdown of these text nodes, whose plain text is given; its lines are parted by a bare newline."""
        has_markup = self._marked[start] != self._marked[end]
        markdown = self._marked_up(start, end) if has_markup else escape(text)
        if "\n" in markdown or not markdown[:1].isalpha():
            markdown = _BLOCK_OPENER.sub(r"\g<0>\\", markdown)
        return markdown

    def _marked_up(self, start: int, end: int) -> str:
        """Nodes are grouped by what is written and not by their elements, so that two code spans never touch."""
        pieces = {node: _ZERO_WIDTH.sub("", self._pieces[node]) for node in range(start, end)}
        written_nodes = [node for node, piece in pieces.items() if piece]
        parts: list[str] = []
        for link, nodes in groupby(written_nodes, self._link_around):
            own_pieces = {node: pieces[node] for node in nodes}
            part = self._styled(own_pieces, in_link=bool(link))
            if link and part.strip(_EDGE):
                url = self._url(link)
                self.links.append(Link(url, collapse("".join(own_pieces.values()))))
                if parts and parts[-1].endswith("!"):  # or the link would be an image
                    parts[-1] = parts[-1][:-1] + "\\!"
                destination = _ENTITY_START.sub(r"\\&", url)
                part = _wrap(part, "[", f"]({destination})")
            parts.append(part)
        return collapse("".join(parts))

    def _styled(self, pieces: dict[int, str], *, in_link: bool) -> str:
        runs = [(style, list(run)) for style, run in groupby(pieces, self._styles.__getitem__)]
        texts = ["".join(pieces[node] for node in run) for _, run in runs]
        written = ""
        for (style, run), text, following in zip(runs, texts, [*texts[1:], " "], strict=True):
            if style == _FORMULA:
                sign = "$$" if self._formulas[run[0]] else "$"
                written += _wrap(_inert_tex(text), sign, sign)
            elif style == _CODE:
                # A link that opens a paragraph and holds "]:" is read as a link's definition, even in code.
                written += escape(text) if in_link and "]:" in text else _code_span(text)
            elif style and _can_emphasise(written[-1:], text, following[:1]):
                stars = {_ITALIC: "*", _BOLD: "**"}.get(style, "***")
                written += _wrap(escape(text), stars, stars)
            else:
                written += escape(text)
        return written

    def _link_around(self, node: int) -> int:
        """The node's <a> element if that leads to the web; else 0."""
        anchor = self._anchors[node]
        return anchor if anchor and self._url(anchor) else 0

    def _url(self, anchor: int) -> str:
        """Empty unless it is an http(s) URL."""
        href = self._layout.attributes[anchor]["href"].strip()
        if href not in self._urls:
            try:
                url = self._absolute(href)
            except ValueError:
                url = ""
            is_web = url[:8].lower().startswith(("https://", "http://"))
            quoted = _UNSAFE_IN_URL.sub(lambda found: quote(found[0]), url) if is_web else ""
            self._urls[href] = without_credentials(quoted)
        return self._urls[href]

    def _absolute(self, href: str) -> str:
        """Most references need none of the work that `urljoin` does."""
        if href.startswith(("https://", "http://")):
            return href
        if _PLAIN_PATH.fullmatch(href) and (origin := _ORIGIN.match(self._layout.url)):
            return origin[0] + href
        return urljoin(self._layout.url, href)


def _wrap(text: str, opening: str, closing: str) -> str:
    core = text.strip(_EDGE)
    return text.replace(core, opening + core + closing, 1) if core else text


def _code_span(code: str) -> str:
    fence, pad = backticks(code, 1), " " * ("`" in code)
    return LINE.join(_wrap(line, fence + pad, pad + fence) for line in code.split(LINE))


def _can_emphasise(before: str, text: str, after: str) -> bool:
    """CommonMark shows the stars themselves where they stand between punctuation and a letter."""
    if not text or before == "*":
        return False
    opens = text[0].isalnum() or text[0] in _EDGE or not before.isalnum()
    return opens and (text[-1].isalnum() or text[-1] in _EDGE or not after.isalnum())


def _inert_tex(tex: str) -> str:
    """The same formula, with nothing that a renderer without TeX would take for a tag, a link or code."""
    tex = tex.replace("`", "'").replace("$", "")
    tex = re.sub(r"<(?=\s*$)", r"\\lt", tex)  # no space can follow it there, and "<$" may open an e-mail link
    return _LIVE_IN_TEX.sub(r"\g<0> ", tex)
