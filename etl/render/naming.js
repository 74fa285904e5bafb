// Most of a page's classes and ids are in none of its selectors. Without them, far more elements are of one kind.
// Given the page's CSS, makes the function that takes the value of a `class` or an `id` and leaves what may matter.
(css) => {
  const SELECTED = /(?<=[.#])(?:[\w-]|\\[\da-f]{1,6}\s?|\\.)+/g;
  const ESCAPE = /\\(?:([\da-f]{1,6})\s?|(.))/g;
  const PLAIN_NAME = /^-?[a-z_][\w-]*$/; // any other is kept unread
  const SEARCHED = /\[\s*(?:class|id)\s*[~|^$*]?=\s*["']?\s*([^\s"'\]\\]*)|attr\(\s*(?:class|id)\b/g;
  const NO_NAME = " "; // the attribute is still there, and still not empty

  const unescaped = (_, code, character) => character ?? String.fromCharCode(parseInt(code, 16)).toLowerCase();
  const lowered = css.toLowerCase(); // quirks mode ignores case
  const selected = new Set(lowered.match(SELECTED)?.map((name) => name.replace(ESCAPE, unescaped)));
  const searched = [...new Set(Array.from(lowered.matchAll(SEARCHED), (found) => found[1] ?? ""))];
  const mayBeSelected = (name) => name && (selected.has(name.toLowerCase()) || !PLAIN_NAME.test(name.toLowerCase()));

  return (attribute, value) => {
    const text = value.toLowerCase();
    if (!value || searched.some((part) => text.includes(part))) return value;
    const names = attribute === "id" ? [value] : value.split(/[ \t\n\f\r]+/);
    return names.filter(mayBeSelected).join(" ") || NO_NAME;
  };
}
