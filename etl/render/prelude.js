// Runs in every frame before the page's own scripts.
(() => {
  // The same numbers on every visit, so that a replay asks for the URLs that were captured.
  let state = 1;
  Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;

  // Frames are drawn on real time, of which the page sees little. Timers follow its virtual time.
  const { setTimeout, clearTimeout } = window;
  window.requestAnimationFrame = (callback) => setTimeout(() => callback(performance.now()), 50);
  window.cancelAnimationFrame = (id) => clearTimeout(id);

  // snapshot.js can read only open shadow roots, and only drawings that are kept.
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    return attachShadow.call(this, { ...options, mode: "open" });
  };
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (kind, options) {
    return getContext.call(this, kind, { ...options, preserveDrawingBuffer: true });
  };

  // A list that builds only the rows in view builds them all for a window that seems tall enough. See unfold.js.
  addEventListener("pagecut-tall-window", () => {
    window.innerHeight = 1e7;
    dispatchEvent(new Event("resize"));
  });

  // These reach the network without a request that could be intercepted.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];
})();
