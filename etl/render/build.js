// Makes the function that replaces the document's content with the tree of a blueprint, and returns its nodes by
// number. Building it node by node, not from markup, makes it exactly the tree that Python holds.
(prune, naming) => {
  const HTML = "http://www.w3.org/1999/xhtml";
  const SVG = "http://www.w3.org/2000/svg";
  const MATHML = "http://www.w3.org/1998/Math/MathML";

  // A stand-in has the tag and the box of an image, frame or player, and loads nothing. In another namespace it is
  // inert, yet the page's selectors match it. These rules do for it what the browser does for the real element.
  const BASE_STYLE = `@namespace m url(${MATHML});
    @layer pagecut {
      m|*[stand-in] { display: inline; content: linear-gradient(#0000, #0000); contain: size }
      m|iframe[stand-in]:not([frameborder="0"], [frameborder="no"]) { border: 2px inset }
      m|*[stand-in][hidden] { display: none }
      m|*[stand-in][align="left" i] { float: left; vertical-align: top }
      m|*[stand-in][align="right" i] { float: right; vertical-align: top }
      m|*[stand-in][align="top" i] { vertical-align: top }
      m|*[stand-in][align="middle" i] { vertical-align: -webkit-baseline-middle }
      m|*[stand-in][align="absmiddle" i], m|*[stand-in][align="center" i] { vertical-align: middle }
      m|*[stand-in][align="absbottom" i] { vertical-align: bottom }
      html, body { visibility: visible !important; opacity: 1 !important }
      style { display: none !important }
    }`;
  let currentDoctype = null;
  // Chromium parses a stylesheet's text again unless a sheet of that same text is still alive.
  const known = []; // { css, parsed } and what prune.js notes, numbered as in packing.py

  function clear(doctype) {
    if (doctype !== currentDoctype) {
      // Only the parser can set quirks mode.
      document.open();
      document.write(doctype);
      document.close();
      currentDoctype = doctype;
    }
    document.documentElement?.remove();
    // The document keeps the colour of a <body link> until that attribute is removed.
    const body = document.createElement("body");
    body.setAttribute("link", "");
    body.removeAttribute("link");
  }

  function create(namespace, tag) {
    try {
      if (namespace === HTML) return document.createElement(tag);
      return document.createElementNS(namespace, tag === "foreignobject" ? "foreignObject" : tag);
    } catch {
      return document.createElement("span"); // the parser accepts names that the DOM does not
    }
  }

  function sheet(css, media) {
    const style = document.createElement("style");
    if (media) style.media = media;
    style.textContent = `/* ${document.compatMode} */${css}`; // the modes parse differently
    return style;
  }

  function shadowRootOf(element) {
    try {
      return element.attachShadow({ mode: "open" });
    } catch {
      return element;
    }
  }

  // The page's classes and ids. They are in lower case, since quirks mode ignores it.
  function namesIn(startTags) {
    const written = startTags.map(([, given]) => `${given.class ?? ""} ${given.id ?? ""}`);
    return new Set(written.join(" ").toLowerCase().split(/\s+/));
  }

  // Start tags that differ only in names that no selector reads are of one kind.
  function kindsOf(startTags, selectable) {
    const kinds = new Map();
    return startTags.map(([tag, given]) => {
      if (given.class) given.class = selectable("class", given.class);
      if (given.id) given.id = selectable("id", given.id);
      let key = tag;
      for (const name in given) key += `\0${name}\0${given[name]}`;
      if (!kinds.has(key)) kinds.set(key, { tag, given, originals: new Map() });
      return kinds.get(key);
    });
  }

  // The element that all of a kind are copies of, since a copy costs less than a new one.
  function originalOf({ tag, given, originals }, namespace) {
    let original = originals.get(namespace);
    if (original) return original;
    originals.set(namespace, (original = create(namespace, tag)));
    for (const name in given) {
      try {
        if (name !== "href" || tag === "a") original.setAttribute(name, given[name]);
      } catch {} // as for tags
    }
    return original;
  }

  return (blueprint) => {
    const { startTags, tagNumbers, parents, firstTexts, texts, textParents, worded, extras, standIns } = blueprint;
    clear(blueprint.doctype);
    known.length = blueprint.rememberedSheets;
    for (const css of blueprint.newSheets) known.push({ css });
    const names = namesIn(startTags);
    const sheets = blueprint.sheets.map((number) => prune(known[number], names));
    const kinds = kindsOf(startTags, naming(sheets.map(({ css }) => css).join("\n")));

    const styles = [];
    const count = tagNumbers.length;
    const elements = new Array(count).fill(null);
    const originals = new Array(count).fill(null);
    const textNodes = []; // those that are not blank
    const containers = new Array(count).fill(null); // where an element's children in the flat tree really go
    const namespaces = new Array(count); // of an element's children
    const hosts = new Int32Array(count); // the host of the shadow tree that an element's children are in, or -1
    const rules = standIns.map((declarations, number) => `m|*[stand-in="${number}"] { ${declarations} }`);
    const baseStyle = `${BASE_STYLE} @layer pagecut { ${rules.join("")} }`;
    const head = document.createElement("head");
    head.append(sheet(baseStyle));
    let text = 0, extra = 0;

    for (let i = 0; i <= count; i++) {
      for (const end = i < count ? firstTexts[i] : texts.length; text < end; text++) {
        const container = containers[textParents[text]];
        container?.append(texts[text]);
        if (worded[text]) textNodes.push(container?.lastChild);
      }
      for (; extra < extras.length && extras[extra][1] <= i; extra++) {
        const [parent, , media, sheetCount] = extras[extra];
        const container = (parent >= 0 && containers[parent]) || (sheetCount ? head : null);
        if (!sheetCount) container?.append(document.createElement("link"));
        for (let n = 0; n < sheetCount; n++) {
          styles.push(container.appendChild(sheet(sheets[styles.length].css, media)));
        }
      }
      const kind = kinds[tagNumbers[i]], parent = parents[i];
      if (!kind) continue;

      const { tag, given } = kind;
      const standsIn = "stand-in" in given;
      const namespace = standsIn || tag === "math" ? MATHML : tag === "svg" ? SVG : i ? namespaces[parent] : HTML;
      originals[i] = originalOf(kind, namespace);
      const element = originals[i].cloneNode();
      const isHost = "shadowrootmode" in given, isFilled = tag === "slot" && "assigned" in given;

      elements[i] = containers[i] = element;
      namespaces[i] = tag === "foreignobject" || tag === "mtext" ? HTML : namespace;
      hosts[i] = i ? hosts[parent] : -1;
      if (isHost && i) {
        containers[i] = shadowRootOf(element);
        if (containers[i] !== element) hosts[i] = i;
        if (rules.length) containers[i].append(sheet(baseStyle));
      } else if (isFilled && hosts[i] > 0) {
        containers[i] = elements[hosts[i]];
        hosts[i] = hosts[parents[hosts[i]]];
      }
      (i ? containers[parent] : element).appendChild(i ? element : head);
    }
    document.appendChild(elements[0]);
    styles.forEach((style, n) => (known[blueprint.sheets[n]].parsed = style.sheet));
    return { elements, originals, textNodes, sheets };
  };
}
