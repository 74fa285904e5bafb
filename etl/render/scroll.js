// Scrolls one window down, and waits for a frame so that the page's observers hear of it. Says whether it moved.
new Promise((resolve) => {
  const before = scrollY;
  scrollBy({ top: innerHeight, behavior: "instant" });
  requestAnimationFrame(() => requestAnimationFrame(() => resolve(scrollY > before)));
})
