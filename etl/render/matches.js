// Says whether a CSS selector, or else an XPath, matches in the page. One that is neither matches nothing.
(selector) => {
  try {
    const roots = [document];
    for (const root of roots) {
      if (root.querySelector(selector)) return true;
      for (const element of root.querySelectorAll("*")) if (element.shadowRoot) roots.push(element.shadowRoot);
    }
    return false;
  } catch {}
  try {
    return document.evaluate(selector, document, null, XPathResult.BOOLEAN_TYPE).booleanValue;
  } catch {
    return false;
  }
}
