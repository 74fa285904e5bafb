"""The reference for the fast path: where ordinary navigation puts each text node.

It departs from a plain visit in two ways that the renderer does on purpose: `content-visibility: auto` is laid out,
and a missing image keeps the size that the page states for it.
"""

import asyncio
from collections import defaultdict

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from etl.render.chromium import VIEWPORT, Chromium
from etl.web.stylesheets import resolve
from tests.render.helpers import png

_TEXTS = """() => {
  const found = [], range = new Range(), walker = document.createTreeWalker(document.body ?? document, 4);
  for (const element of document.querySelectorAll("*")) {
    if (getComputedStyle(element).contentVisibility !== "auto") continue;
    element.style.cssText += "; contain: content; content-visibility: visible";
  }
  for (const animation of document.getAnimations()) try { animation.finish() } catch {}
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (!node.data.trim() || node.parentElement.closest("script, style")) continue;
    range.selectNodeContents(node);
    const { left, top, right, bottom } = range.getBoundingClientRect();
    const painted = node.parentElement.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    found.push([node.data, painted && right - left > 1 && bottom - top > 1, [left, top, right, bottom]]);
  }
  return found;
}"""


class Navigator(Chromium):
    def texts(self, capture):
        self.wait_until_started()
        return self.run(self._texts(capture), 60)

    async def _texts(self, capture):
        async def answer(route):
            url = route.request.url
            if route.request.is_navigation_request() and page.url == "about:blank":
                await route.fulfill(body=capture.html, content_type="text/html; charset=utf-8")
            elif route.request.is_navigation_request():
                await route.fulfill(status=204)
            elif resource := capture.resources.get([url]).get(url):
                await route.fulfill(body=resource.body, content_type=resource.content_type)
            elif url in stated:
                await route.fulfill(body=png(*stated[url]), content_type="image/png")
            else:
                await route.abort()

        stated = {}
        for image in LexborHTMLParser(capture.html).css("img[src][width][height]"):
            size = [(image.attributes[side] or "").removesuffix("px") for side in ("width", "height")]
            if all(side.isdigit() and int(side) for side in size):
                stated[resolve(image.attributes["src"] or "", capture.url)] = tuple(map(int, size))
        page = await self.browser.new_page(java_script_enabled=False, viewport=VIEWPORT)
        await page.route("**/*", answer)
        await page.goto(capture.url)
        # Fonts are asked for only at layout, which may come after the load event.
        while await page.evaluate("document.documentElement.offsetHeight, document.fonts.status") != "loaded":
            await asyncio.sleep(0.02)
        texts = await page.evaluate(_TEXTS)
        await page.close()
        return texts


def compare(layout, navigated):
    """Counts of the layout's texts: all; shown; shown within 2 px of navigation; shown though navigation hides them;
    and hidden though navigation paints them, which it also does off the screen and where they are clipped."""
    waiting = defaultdict(list)
    for text, painted, box in reversed(navigated):
        waiting[text.strip()].append((painted, box))
    counts = np.zeros(5, int)
    for text, box in zip(layout.texts, layout.geometry.text_boxes, strict=True):
        painted, reference = waiting[text.strip()].pop() if waiting[text.strip()] else (False, None)
        shown = not np.isnan(box[0])
        near = shown and painted and np.abs(box - reference).max() <= 2
        counts += [1, shown, near, shown and not painted, painted and not shown]
    return counts
