// Reads the box and style of each built node. Returns integers joined by commas, which measurements.py takes apart:
// the page's width and height, eight for each element, then four for each text node that is not blank.
(sharedStyles) => {
  // The bits of Layout.flags, then two more for measurements.py.
  const BLOCK = 1, HIDDEN = 2, PREFORMATTED = 4, BOLD = 8, ITALIC = 16, PINNED = 32, FLOATED = 64;
  const BORDER_TOP = 128, BORDER_RIGHT = 256, BORDER_BOTTOM = 512, BORDER_LEFT = 1024, BACKGROUND_IMAGE = 2048;
  const INLINE_BOX = 4096, UNSTYLED = 8192;
  const FIXED_WIDTH = 16384, STRUCK = 32768, RAISED = 65536, LOWERED = 131072; // of Layout.flags again
  const SHIFTS = { super: RAISED, sub: LOWERED };
  const MAX_FADES = 100; // each costs a new layout
  const FAR = 1e9;
  const NOWHERE = [0, 0, 0, 0];
  const VISIBLE = { opacityProperty: true, visibilityProperty: true };
  const SIDES = [["Top", BORDER_TOP], ["Right", BORDER_RIGHT], ["Bottom", BORDER_BOTTOM], ["Left", BORDER_LEFT]];
  const round = Math.round;

  const colors = new Map();
  function packed(color) {
    let value = colors.get(color);
    if (value === undefined) {
      let channels = color.startsWith("rgb") && color.match(/[\d.]+/g).map(Number);
      if (!channels) {
        const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
        context.fillStyle = color;
        context.fillRect(0, 0, 1, 1);
        channels = [...context.getImageData(0, 0, 1, 1).data];
        channels[3] /= 255;
      }
      const [red, green, blue, alpha = 1] = channels;
      const onWhite = (channel) => round(channel * alpha + 255 * (1 - alpha));
      value = alpha === 0 ? -1 : (onWhite(red) << 16) | (onWhite(green) << 8) | onWhite(blue);
      colors.set(color, value);
    }
    return value;
  }

  // Whether more than a pixel of the box shows each way: text for screen readers is put in a box of one pixel.
  const shows = (box, clip) =>
    Math.min(box.right, clip[2]) - Math.max(box.left, clip[0]) > 1 &&
    Math.min(box.bottom, clip[3]) - Math.max(box.top, clip[1]) > 1;
  const touches = (box, clip) =>
    clip !== NOWHERE && box.right >= clip[0] && box.left <= clip[2] && box.bottom >= clip[1] && box.top <= clip[3];

  function narrowed(clip, box, overflow) {
    const [x, y = x] = overflow.split(" ");
    if ((x !== "visible" && box.width <= 1) || (y !== "visible" && box.height <= 1)) return NOWHERE;
    if (!touches(box, clip)) return NOWHERE;
    const inner = clip.slice();
    for (const [axis, mode, low, high] of [[0, x, box.left, box.right], [1, y, box.top, box.bottom]]) {
      if (mode === "visible") continue;
      // What a box scrolls counts as shown, like the page below the fold.
      const scrolls = mode === "auto" || mode === "scroll";
      inner[axis] = Math.max(clip[axis], low);
      inner[axis + 2] = scrolls ? FAR : Math.min(clip[axis + 2], high);
    }
    return inner;
  }

  // Drawers wait beyond the right edge of a page that does not scroll sideways.
  function pageClip() {
    const roots = [document.documentElement, document.body ?? document.documentElement];
    const cut = roots.some((root) => /hidden|clip/.test(getComputedStyle(root).overflowX));
    return [0, 0, cut ? innerWidth : FAR, FAR];
  }

  function isCutAway(style) {
    const edges = style.clip.match(/-?[\d.]+/g)?.map(Number);
    if (edges?.length === 4 && (edges[2] - edges[0] <= 1 || edges[1] - edges[3] <= 1)) return true;
    return /^inset\((50|100)%/.test(style.clipPath);
  }

  // A transparent section that keeps a large hole in the page is one that a script fades in. Menus keep none.
  function waitsToFadeIn(element, box) {
    const style = box.width >= 300 && box.height >= 150 && getComputedStyle(element);
    return style && style.opacity === "0" && style.pointerEvents !== "none";
  }

  function flagsOf(style, display, position) {
    let flags = 0;
    if (display !== "inline" && display !== "contents") {
      if (display.startsWith("inline") || display === "-webkit-inline-box" || display === "math") flags = INLINE_BOX;
      else if (!display.startsWith("ruby")) flags = BLOCK;
      if (flags === BLOCK && (position === "absolute" || style.cssFloat !== "none")) flags |= FLOATED;
    }
    if (position === "fixed" || position === "sticky") flags |= PINNED;
    if (style.whiteSpaceCollapse !== "collapse") {
      flags |= PREFORMATTED;
      if (style.fontFamily.includes("monospace")) flags |= FIXED_WIDTH;
    }
    if (style.textDecorationLine.includes("line-through")) flags |= STRUCK;
    if (display === "inline") flags |= SHIFTS[style.verticalAlign] ?? 0;
    if (style.fontWeight >= 600) flags |= BOLD;
    if (style.fontStyle !== "normal") flags |= ITALIC;
    if (style.backgroundImage !== "none") flags |= BACKGROUND_IMAGE;
    if (style.borderStyle !== "none" && style.borderWidth !== "0px") {
      for (const [side, bit] of SIDES) {
        const drawn = !/none|hidden/.test(style[`border${side}Style`]) && style[`border${side}Width`] !== "0px";
        if (drawn && packed(style[`border${side}Color`]) >= 0) flags |= bit;
      }
    }
    return flags;
  }

  // All that is read of a computed style, or null if it is not displayed.
  function lookOf(element) {
    const style = getComputedStyle(element), display = style.display;
    if (display === "none" || !display) return null;
    const position = style.position, flags = flagsOf(style, display, position);
    const outOfFlow = position === "absolute" || position === "fixed";
    return {
      flags,
      position,
      outOfFlow,
      hasBox: display !== "contents",
      isPainted: element.checkVisibility(VISIBLE),
      isCutAway: outOfFlow && isCutAway(style),
      overflow: flags & (BLOCK | INLINE_BOX) ? style.overflow : "visible",
      fontSize: round(10 * parseFloat(style.fontSize)),
      color: Math.max(packed(style.color), 0),
      background: packed(style.backgroundColor),
    };
  }

  async function settle(body) {
    // A page that hides all of itself is waiting for a script to show it.
    for (const element of [document.documentElement, body]) {
      if (element && getComputedStyle(element).display === "none") {
        element.style.setProperty("display", "block", "important");
      }
    }
    for (const animation of document.getAnimations()) {
      try {
        animation.finish();
      } catch {
        animation.cancel(); // it is endless
      }
    }
    scrollTo({ left: 0, top: 0, behavior: "instant" });
    document.documentElement.getBoundingClientRect();
    if (document.fonts.status !== "loading") return;
    await Promise.allSettled([...document.fonts].map((font) => font.status === "loading" && font.loaded));
  }

  return async (blueprint, built) => {
    const { startTags, tagNumbers, parents, textParents, worded } = blueprint, { elements, textNodes } = built;
    await settle(document.body);
    colors.clear();
    const styles = sharedStyles(blueprint, built);
    const count = elements.length;
    const rows = new Int32Array(2 + 8 * count + 4 * textNodes.length);
    const clips = new Array(count).fill(null); // of an element's content; null where it has no style
    const positionedClips = new Array(count); // of its absolutely positioned descendants
    let fades = 0;
    const showsText = new Uint8Array(count);

    for (let i = 0, at = 2; i < count; i++, at += 8) {
      const element = elements[i], parent = parents[i], above = 2 + 8 * parent;
      // Once a section has been faded in, elements no longer look like those that they shared a style with.
      const look = element && (!i || clips[parent]) && (fades ? lookOf(element) : (styles[i].look ??= lookOf(element)));
      if (!look) {
        rows[at] = UNSTYLED | (element || !showsText[parent] ? HIDDEN : 0);
        if (!element) showsText[i] = showsText[parent];
        rows[at + 5] = i ? rows[above + 5] : 160;
        rows[at + 6] = i ? rows[above + 6] : 0;
        rows[at + 7] = -1;
        continue;
      }
      const { position, outOfFlow, hasBox, overflow } = look;
      const tag = startTags[tagNumbers[i]][0], box = element.getBoundingClientRect();
      let clip = !i ? pageClip() : position === "absolute" ? positionedClips[parent] : clips[parent];
      if (position === "fixed") clip = [0, 0, innerWidth, FAR];
      if (look.isCutAway) clip = NOWHERE;

      let painted = hasBox ? look.isPainted : showsText[parent];
      if (!painted && showsText[parent] && !outOfFlow && waitsToFadeIn(element, box) && fades++ < MAX_FADES) {
        element.style.cssText += "; opacity: 1 !important; transition: none !important";
        painted = element.checkVisibility(VISIBLE);
      }
      const isHidden = !painted || (hasBox && !touches(box, clip));
      showsText[i] = painted && (tag !== "details" || element.open);

      // The overflow of the root and the body belongs to the window.
      if (overflow !== "visible" && i && tag !== "body") clip = narrowed(clip, box, overflow);
      clips[i] = clip;
      positionedClips[i] = !i || position !== "static" ? clip : positionedClips[parent];

      rows[at] = look.flags | (isHidden ? HIDDEN : 0);
      rows[at + 1] = round(box.left);
      rows[at + 2] = round(box.top);
      rows[at + 3] = round(box.right);
      rows[at + 4] = round(box.bottom);
      rows[at + 5] = look.fontSize;
      rows[at + 6] = look.color;
      rows[at + 7] = look.background;
    }

    const range = new Range();
    const holders = textParents.filter((_, text) => worded[text]);
    for (let i = 0, at = 2 + 8 * count; i < textNodes.length; i++, at += 4) {
      const parent = holders[i];
      if (!textNodes[i] || !showsText[parent]) continue;
      range.selectNodeContents(textNodes[i]);
      const box = range.getBoundingClientRect(), clip = clips[parent];
      if (!shows(box, clip)) continue;
      rows[at] = round(Math.max(box.left, clip[0]));
      rows[at + 1] = round(Math.max(box.top, clip[1]));
      rows[at + 2] = round(Math.min(box.right, clip[2]));
      rows[at + 3] = round(Math.min(box.bottom, clip[3]));
    }
    range.setStart(document, 0);
    range.collapse(true);
    const page = document.scrollingElement ?? document.documentElement;
    rows[0] = innerWidth;
    rows[1] = Math.max(page.scrollHeight, innerHeight);
    return rows.join();
  };
}
