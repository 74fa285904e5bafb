// Replaces the document's content with the tree of a blueprint, and returns its nodes by number.
// Building it node by node, not from markup, makes it exactly the tree that Python holds.
(() => {
  const HTML = "http://www.w3.org/1999/xhtml";
  const SVG = "http://www.w3.org/2000/svg";
  const MATHML = "http://www.w3.org/1998/Math/MathML";
  // A real frame or player costs as much as a small page. In another namespace it is inert, yet selectors match it.
  const STAND_INS = new Set(["iframe", "frame", "video", "embed"]);
  const BASE_STYLE = `@namespace m url(${MATHML});
    @layer pagecut {
      m|iframe, m|frame, m|video, m|embed, m|canvas { display: inline; width: var(--width); height: var(--height) }
      [natural-size] { content: linear-gradient(#0000, #0000); contain: size }
      m|*[hidden] { display: none }
      html, body { visibility: visible !important; opacity: 1 !important }
    }`;
  let currentDoctype = null;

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

  function standIn(tag, original) {
    const element = document.createElementNS(MATHML, tag);
    for (const { name, value } of original.attributes) if (name !== "src") element.setAttribute(name, value);
    if (original.hasAttribute("src")) element.style.content = `url(${original.getAttribute("src")})`;
    for (const side of ["width", "height"]) {
      const length = /^\s*([\d.]+)(%?)/.exec(original.getAttribute(side));
      element.style.setProperty(`--${side}`, length ? length[1] + (length[2] || "px") : "auto");
    }
    return element;
  }

  // Gives a box the size of an image without loading one, which could not be done within this task.
  function sizeRule(size) {
    const [width, height] = size.split(" ");
    return `[natural-size="${size}"] { contain-intrinsic-size: ${width}px ${height}px; aspect-ratio: ${width} / ${height} }`;
  }

  function sheet(css, media) {
    const style = document.createElement("style");
    if (media) style.media = media;
    style.textContent = css;
    return style;
  }

  function shadowRootOf(element) {
    try {
      return element.attachShadow({ mode: "open" });
    } catch {
      return element;
    }
  }

  return ({ doctype, tags, parents, firstTexts, attributes, texts, textParents, extras }) => {
    clear(doctype);
    const count = tags.length;
    const elements = new Array(count).fill(null);
    const textNodes = new Array(texts.length).fill(null);
    const containers = new Array(count).fill(null); // where an element's children in the flat tree really go
    const namespaces = new Array(count); // of an element's children
    const hosts = new Int32Array(count); // the host of the shadow tree that an element's children are in, or -1
    const head = document.createElement("head");
    const sizes = new Set();
    let attribute = 0, text = 0, extra = 0;

    for (let i = 0; i <= count; i++) {
      for (const end = i < count ? firstTexts[i] : texts.length; text < end; text++) {
        const container = containers[textParents[text]];
        if (container) textNodes[text] = container.appendChild(new Text(texts[text]));
      }
      for (; extra < extras.length && extras[extra][1] <= i; extra++) {
        const [parent, , media, sheets] = extras[extra];
        const container = (parent >= 0 && containers[parent]) || (sheets.length ? head : null);
        if (!sheets.length) container?.append(document.createElement("link"));
        for (const css of sheets) container.append(sheet(css, media));
      }
      const tag = tags[i], parent = parents[i];
      if (!tag) continue;

      const namespace = tag === "svg" ? SVG : tag === "math" ? MATHML : i ? namespaces[parent] : HTML;
      let element = create(namespace, STAND_INS.has(tag) ? "span" : tag);
      let isHost = false, isFilled = false, hasSource = false;
      for (; attributes[attribute] === i; attribute += 3) {
        const name = attributes[attribute + 1];
        if (name === "shadowrootmode") isHost = true;
        else if (name === "assigned") isFilled = tag === "slot";
        else if (name === "src") hasSource = true;
        else if (name === "natural-size") hasSource = sizes.add(attributes[attribute + 2]);
        else if (name === "href" && tag !== "a") continue;
        try {
          element.setAttribute(name, attributes[attribute + 2]);
        } catch {} // as for tags
      }
      if (hasSource && tag !== "img") element = standIn(tag, element);

      elements[i] = containers[i] = element;
      namespaces[i] = tag === "foreignobject" || tag === "mtext" ? HTML : namespace;
      hosts[i] = i ? hosts[parent] : -1;
      if (isHost && i) {
        containers[i] = shadowRootOf(element);
        if (containers[i] !== element) hosts[i] = i;
      } else if (isFilled && hosts[i] > 0) {
        containers[i] = elements[hosts[i]];
        hosts[i] = hosts[parents[hosts[i]]];
      }
      (i ? containers[parent] : element).appendChild(i ? element : head);
    }
    head.prepend(sheet(BASE_STYLE), sheet(`@layer pagecut { ${[...sizes].map(sizeRule).join("")} }`));
    document.appendChild(elements[0]);
    return { elements, textNodes };
  };
})()
