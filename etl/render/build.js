// Replaces the document's content with the tree of a blueprint, and returns its nodes by number.
// Building it node by node, not from markup, makes it exactly the tree that Python holds.
(() => {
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
    }`;
  let currentDoctype = null;
  // Chromium parses a stylesheet's text again unless a sheet of that same text is still alive.
  const known = []; // { css, parsed }, numbered as in packing.py

  function clear(doctype) {
    if (doctype !== currentDoctype) {
      // Only the parser can set quirks mode.
      document.open();
      document.write(doctype);
      document.close();
      currentDoctype = doctype;
    }
    document.documentElement?.remove();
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

  return (blueprint) => {
    const { tags, parents, firstTexts, attributes, texts, textParents, worded, extras, sheets, standIns } = blueprint;
    clear(blueprint.doctype);
    known.length = blueprint.rememberedSheets;
    for (const css of blueprint.newSheets) known.push({ css });
    const styles = [];
    const count = tags.length;
    const elements = new Array(count).fill(null);
    const textNodes = []; // those that are not blank
    const containers = new Array(count).fill(null); // where an element's children in the flat tree really go
    const namespaces = new Array(count); // of an element's children
    const hosts = new Int32Array(count); // the host of the shadow tree that an element's children are in, or -1
    const rules = standIns.map((declarations, number) => `m|*[stand-in="${number}"] { ${declarations} }`);
    const baseStyle = `${BASE_STYLE} @layer pagecut { ${rules.join("")} }`;
    const head = document.createElement("head");
    head.append(sheet(baseStyle));
    let attribute = 0, text = 0, extra = 0;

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
          styles.push(container.appendChild(sheet(known[sheets[styles.length]].css, media)));
        }
      }
      const tag = tags[i], parent = parents[i];
      if (!tag) continue;

      const standsIn = attributes[attribute] === i && attributes[attribute + 1] === "stand-in";
      const namespace = standsIn || tag === "math" ? MATHML : tag === "svg" ? SVG : i ? namespaces[parent] : HTML;
      const element = create(namespace, tag);
      let isHost = false, isFilled = false;
      for (; attributes[attribute] === i; attribute += 3) {
        const name = attributes[attribute + 1];
        if (name === "shadowrootmode") isHost = true;
        else if (name === "assigned") isFilled = tag === "slot";
        else if (name === "href" && tag !== "a") continue;
        try {
          element.setAttribute(name, attributes[attribute + 2]);
        } catch {} // as for tags
      }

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
    styles.forEach((style, n) => (known[sheets[n]].parsed = style.sheet));
    return { elements, textNodes };
  };
})()
