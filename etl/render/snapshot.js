// The page as its scripts left it, as HTML that needs no script to look the same.
(() => {
  const rulesOf = (sheet) => [...sheet.cssRules].map((rule) => rule.cssText).join("\n").replace(/<\/style/gi, "<\\/style");

  function keepDrawing(canvas) {
    const blank = Object.assign(document.createElement("canvas"), { width: canvas.width, height: canvas.height });
    const pixels = canvas.toDataURL();
    if (pixels !== blank.toDataURL()) canvas.setAttribute("data-pagecut-pixels", pixels);
  }

  const roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) roots.push(element.shadowRoot);
      if (element.localName === "noscript") element.remove();
      else if (element.localName === "script" && !/ld\+json/i.test(element.type)) element.textContent = "";
      else if (element instanceof HTMLCanvasElement) keepDrawing(element);
      // Style libraries add rules to the sheet of an empty element.
      else if (element.localName === "style" && element.sheet && !element.textContent.trim()) {
        element.textContent = rulesOf(element.sheet);
      }
    }
    for (const sheet of root.adoptedStyleSheets) {
      const style = Object.assign(document.createElement("style"), { textContent: rulesOf(sheet) });
      (root === document ? document.documentElement : root).append(style);
    }
  }
  const html = document.documentElement;
  if (!html) return "";
  const start = html.cloneNode(false).outerHTML.replace(/<\/html>$/, "");
  const doctype = document.compatMode === "CSS1Compat" ? "<!doctype html>" : "";
  return (doctype + start + html.getHTML({ shadowRoots: roots.slice(1) })).toWellFormed();
})()
