// Which elements are sure to have the same computed style. Reading a style is the dearest part of measuring a page,
// and most elements repeat another: a menu's items, or a story's paragraphs.
//
// Two elements share their style if they are of one kind, their parents share theirs, and every selector that looks
// further than that, such as `:first-child`, matches both or neither. Returns an object for each element,
// which is the same for those that share.
(() => {
  // These look only at an element's tag and attributes, and at those of its ancestors. No pointer is ever on a page.
  const OWN_PSEUDO_CLASS = /:(?:not|is|where|hover|active|focus[\w-]*|link|visited|root|lang)(?![\w-])/gi;
  const ESCAPE_OR_ATTRIBUTE = /\\[^]|\[[\w\s~|^$*="'./:#-]*\]/g;
  const LOOKS_FURTHER = /[:+~]/;
  const PSEUDO_ELEMENT = /:(?::|before|after|first-l)/i;
  // Most such rules only move a box, and each element's box is read anyway.
  const MOVES_ONLY = "margin|padding|(?:min-|max-)?(?:width|height)|top|right|bottom|left|flex|grid|order|clear";
  const MAY_CHANGE_LOOK = new RegExp(`[{;]\\s*(?!${MOVES_ONLY})[^\\s}]`);
  // The browser's own stylesheet has such selectors too.
  const BUILT_IN = ["details[open]", "summary:first-of-type", "option:checked", "switch > :first-child"];
  BUILT_IN.push(...[1, 2, 3].map((place) => `math :nth-child(${place})`));
  // With these a style depends on an element's size or place, with no selector to tell.
  const DEPENDS_ON_PLACE = /@container|\dcq[whibm]|sibling-(?:index|count)\(|random\(|animation-timeline|::details-/i;
  const MOST_MATCHINGS = 200; // each searches the page; more would cost more than reading every style

  function furtherLookingSelectors(sheets) {
    const found = new Set(BUILT_IN);
    for (const [selector, block] of sheets.flatMap((sheet) => sheet.rules)) {
      if (!LOOKS_FURTHER.test(selector) || !MAY_CHANGE_LOOK.test(block)) continue;
      const plain = selector.replace(ESCAPE_OR_ATTRIBUTE, "x");
      if (!PSEUDO_ELEMENT.test(plain) && LOOKS_FURTHER.test(plain.replace(OWN_PSEUDO_CLASS, ""))) found.add(selector);
    }
    return found;
  }

  function matching(selector) {
    try {
      return document.querySelectorAll(selector);
    } catch {
      return []; // then the stylesheet's parser has refused it too
    }
  }

  // Styles form a tree, with a step for each ancestor's kind and for each selector that matches.
  function narrowed(style, step) {
    style.steps ??= new Map();
    if (!style.steps.has(step)) style.steps.set(step, { steps: null, look: null });
    return style.steps.get(step);
  }

  function canShare(startTags, sheets) {
    const isPlain = ([, given]) => !("shadowrootmode" in given) && !DEPENDS_ON_PLACE.test(given.style ?? "");
    return startTags.every(isPlain) && sheets.every(({ css, isFlat }) => isFlat && !DEPENDS_ON_PLACE.test(css));
  }

  return ({ startTags, parents }, { elements, originals, sheets }) => {
    const selectors = furtherLookingSelectors(sheets);
    if (selectors.size > MOST_MATCHINGS || !canShare(startTags, sheets)) return elements.map(() => ({}));

    const matches = new Map(); // by element: the selectors that match it
    for (const selector of selectors) {
      for (const element of matching(selector)) matches.set(element, [...(matches.get(element) ?? []), selector]);
    }
    const styles = new Array(elements.length), root = {};
    for (let i = 0; i < elements.length; i++) {
      let style = narrowed(i ? styles[parents[i]] : root, originals[i]);
      for (const selector of matches.get(elements[i]) ?? []) style = narrowed(style, selector);
      styles[i] = style;
    }
    return styles;
  };
})()
