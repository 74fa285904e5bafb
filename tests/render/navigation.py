"""The reference for the fast path: where ordinary navigation puts each text node."""

from collections import defaultdict

import numpy as np

from etl.render.chromium import VIEWPORT, Chromium

_TEXTS = """() => {
  const found = [], range = new Range(), walker = document.createTreeWalker(document.body ?? document, 4);
  for (const element of document.querySelectorAll("*")) {
    if (getComputedStyle(element).contentVisibility === "auto") element.style.cssText += "; contain: content; content-visibility: visible";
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
            else:
                await route.abort()

        page = await self.browser.new_page(java_script_enabled=False, viewport=VIEWPORT)
        await page.route("**/*", answer)
        await page.goto(capture.url)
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
