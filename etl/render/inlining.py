"""A page's stylesheets, fonts and images, made self-contained so that the browser has nothing to ask for."""

import base64
import re
from collections.abc import Iterable
from functools import lru_cache

from w3lib.encoding import html_to_unicode
from w3lib.url import parse_data_uri

from etl.records.capture import Resource, Resources
from etl.render.limits import MAX_INLINED_BYTES, MAX_RESOURCES
from etl.web.stylesheets import URL_TOKEN, resolve, split_imports

_MAX_IMPORT_DEPTH = 8
_CHARSET_RULE = re.compile(rb'@charset "([\w-]+)"')
_LAYER_ORDER = re.compile(r"@layer[^;{]*+;")
_CONDITIONS = re.compile(r"(layer(?:\(([^)]*)\))?)?\s*(?:supports(\((?:[^()]|\([^()]*\))*\)))?(.*)", re.DOTALL)
_URL = re.compile(URL_TOKEN)
_FONT_FACE = re.compile(r"@font-face\s*\{[^{}]*\}")
_FONT_SOURCES = re.compile(rf"src\s*:(?:{URL_TOKEN}|[^;}}])*+")
_UNUSABLE_FONT = re.compile(r"^data:(?:image/|application/vnd\.ms)|\.(?:eot|svg)(?:\?|$)")
_LAZY_LAYOUT = re.compile(r"content-visibility\s*:\s*auto")


class Inliner:
    """Serves one rendering of one page, and keeps it within the limits on resources and bytes."""

    def __init__(self, resources: Resources, *, for_picture: bool = False, after_scripts: bool = False) -> None:
        self.for_picture = for_picture
        self.stylesheets = 0
        self._after_scripts = after_scripts
        self._resources = resources
        self._found: dict[str, Resource | None] = {}
        self._bytes_left = MAX_INLINED_BYTES

    @property
    def missing(self) -> int:
        return sum(resource is None for resource in self._found.values())

    def load(self, urls: Iterable[str], *, styles: bool = False) -> None:
        """Ask for many resources in one call, so that `find` has them."""
        new = [url for url in dict.fromkeys(urls) if url and url not in self._found and not url.startswith("data:")]
        allowed = new[: max(MAX_RESOURCES - len(self._found), 0)]
        fetch = self.for_picture or (styles and self._after_scripts)
        found = self._resources.get(allowed, fetch=fetch) if allowed else {}
        self._found.update({url: found.get(url) for url in new})

    def find(self, url: str) -> Resource | None:
        if not url.startswith("data:"):
            return self._found.get(url)
        try:
            parsed = parse_data_uri(url)
        except ValueError:
            return None
        return Resource("", parsed.media_type, parsed.data)

    def data_uri(self, resource: Resource | None) -> str:
        """Empty if the resource is missing or past the limit."""
        if resource is None or not self._spend(len(resource.body)):
            return ""
        # Chromium sniffs every other format that a page can show.
        kind = "image/svg+xml" if "svg" in resource.content_type else "application/octet-stream"
        return f"data:{kind};base64,{base64.b64encode(resource.body).decode()}"

    def linked(self, url: str, importers: tuple[str, ...] = ()) -> list[str]:
        """The stylesheet at a loaded URL, as `embedded` gives it."""
        resource = self.find(url)
        if resource is None or url in importers or len(importers) > _MAX_IMPORT_DEPTH:
            return []
        if self.stylesheets >= MAX_RESOURCES or "html" in resource.content_type or not self._spend(len(resource.body)):
            return []
        self.stylesheets += 1
        return self.embedded(_decode(resource), resource.url, (*importers, url))

    def embedded(self, css: str, base_url: str, importers: tuple[str, ...] = ()) -> list[str]:
        """A stylesheet as several, in cascade order: those that it imports, then itself."""
        imports, rest = split_imports(css, base_url)
        sheets = _LAYER_ORDER.findall(css, 0, len(css) - len(rest))
        self.load((rule.url for rule in imports), styles=True)
        for rule in imports:
            sheets += [_conditional(sheet, rule.conditions) for sheet in self.linked(rule.url, importers)]
        fonts = self._fonts(_FONT_FACE.findall(rest), base_url)
        return [*sheets, *fonts, self.declarations(_FONT_FACE.sub("", rest), base_url)]

    def declarations(self, css: str, base_url: str) -> str:
        """CSS with its images inlined for a picture, and else blanked: they change no box."""
        css = _LAZY_LAYOUT.sub("contain:content;content-visibility:visible", css)
        if self._after_scripts:
            css = css.replace(":defined", ":is(*)")  # as the custom elements were when the scripts ran
        if not self.for_picture:
            return _URL.sub(lambda url: url[0] if "www.w3.org" in url[0][:30] else "url()", css)
        self.load(resolve(reference, base_url) for reference in _URL.findall(css))
        return _URL.sub(lambda url: f"url({self.data_uri(self.find(resolve(url[1], base_url)))})", css)

    def _fonts(self, faces: list[str], base_url: str) -> list[str]:
        """A stylesheet of the faces whose font can be had, or none."""
        sources = [[resolve(reference, base_url) for reference in _URL.findall(face)] for face in faces]
        firsts = [next((url for url in urls if not _UNUSABLE_FONT.search(url[:2000])), "") for urls in sources]
        self.load(firsts)
        sheet = "".join(
            _FONT_SOURCES.sub(f"src:url({font})", face)
            for face, url in zip(faces, firsts, strict=True)
            if (font := self.data_uri(self.find(url)))
        )
        return [sheet] if sheet else []

    def _spend(self, size: int) -> bool:
        if size > self._bytes_left:
            return False
        self._bytes_left -= size
        return True


@lru_cache(maxsize=16)
def _decode(sheet: Resource) -> str:
    label = _CHARSET_RULE.match(sheet.body)
    labelled = f"charset={label[1].decode()}" if label and "charset" not in sheet.content_type else sheet.content_type
    return html_to_unicode(labelled, sheet.body)[1]


def _conditional(css: str, conditions: str) -> str:
    match = _CONDITIONS.match(conditions)
    layer, name, supports, media = match.groups("") if match else ("",) * 4
    for given, rule in ((layer, f"@layer {name}"), (supports, f"@supports {supports}"), (media, f"@media {media}")):
        if given.strip():
            css = f"{rule}{{{css}}}"
    return css
