// Takes out of a stylesheet the rules that cannot match a page. A site's sheets serve all its pages, so that is most
// rules. One goes only if each of its selectors needs a class or an id that the page lacks.
//
// Given a `{ css }` and the page's names in lower case, returns the CSS that is left, and its `rules` as pairs of a
// selector and a block. `isFlat` is false if some rules lie where this does not look, such as inside another rule.
(() => {
  const code = (character) => character.charCodeAt(0);
  const [QUOTE, APOSTROPHE, SLASH, STAR, BACKSLASH, COMMA, DOT, HASH, AT, SEMICOLON] = [..."\"'/*\\,.#@;"].map(code);
  const [OPEN_BRACE, CLOSE_BRACE, OPEN_PAREN, CLOSE_PAREN, OPEN_BRACKET, CLOSE_BRACKET] = [..."{}()[]"].map(code);

  const PLAIN = String.raw`[^"'/\\{}()[\]]*`;
  const PLAIN_TEXT = new RegExp(PLAIN, "y");
  const PLAIN_BLOCK = new RegExp(String.raw`\{${PLAIN}(?:\(${PLAIN}\)${PLAIN})*\}`, "y"); // as most are
  const UP_TO_A_NAME = /[^"'/\\{}()[\],.#]*/y, UP_TO_A_COMMA = /[^"'/\\{}()[\],]*/y;
  const UP_TO_A_SEMICOLON = /[^"'/\\{}()[\];]*/y;
  const BLANKS = /(?:[ \t\n\r\f]+|\/\*[^]*?\*\/)*/y;
  const STRING = /"(?:[^"\\\n\r\f]+|\\\r?[^])*"?|'(?:[^'\\\n\r\f]+|\\\r?[^])*'?/y;
  const BARE_URL = /(?<=(?<![\w-])url)\((?!\s*["'])(?:[^)\\]+|\\[^])*\)?/iy;
  const NAME = /(?:[\w\x80-\uffff-]+|\\[^])*/y;
  const UNREAD_NAME = /\\[\da-f\s]|[^\0-\x7f]/; // the page's names are parted and lowered by other rules than CSS's
  const LOOSE_NESTING = /\([^()]*&/; // an inner rule such as `:not(&)` can match without the outer one
  const GROUP = /@(?:media|supports|layer|container)(?![\w-])/iy;
  const WITHOUT_SELECTORS = /@(?:-\w+-)?(?:font-face|keyframes|page|property|counter-style|viewport|view-transition)/iy;

  // Where the pattern's match at this place ends, or 0.
  function past(pattern, css, at) {
    pattern.lastIndex = at;
    return pattern.test(css) ? pattern.lastIndex : 0;
  }

  // A bracket in a string, a comment, an escape or a URL is no bracket. Returns `at` itself if none starts there.
  function pastOpaque(css, at, character) {
    if (character === QUOTE || character === APOSTROPHE) return past(STRING, css, at);
    if (character === BACKSLASH) return at + 2;
    if (character === OPEN_PAREN && (css.charCodeAt(at - 1) | 32) === code("l")) return past(BARE_URL, css, at) || at;
    if (character !== SLASH || css.charCodeAt(at + 1) !== STAR) return at;
    const end = css.indexOf("*/", at + 2);
    return end < 0 ? css.length : end + 2;
  }

  const CLOSERS = new Map([[OPEN_BRACE, CLOSE_BRACE], [OPEN_PAREN, CLOSE_PAREN], [OPEN_BRACKET, CLOSE_BRACKET]]);

  // Past one character, or past all that it opens. As in the browser, only its own kind of bracket closes a block.
  function pastValue(css, at) {
    const awaited = [];
    for (;;) {
      const character = css.charCodeAt(at), end = pastOpaque(css, at, character);
      if (end === at && character === awaited.at(-1)) awaited.pop();
      else if (end === at && CLOSERS.has(character)) awaited.push(CLOSERS.get(character));
      at = Math.max(end, at + 1);
      if (!awaited.length || at >= css.length) return Math.min(at, css.length);
      at = past(PLAIN_TEXT, css, at);
    }
  }

  function mayHave(has, written) {
    const name = written.toLowerCase();
    return UNREAD_NAME.test(name) || has(name.includes("\\") ? name.replace(/\\(.)/g, "$1") : name);
  }

  // Reads up to a rule's block, and adds to `viable` the selectors that may match. `:not(.a)` needs no class.
  function pastSelectors(css, at, isInGroup, has, viable) {
    let start = at, mayMatch = true;
    while (at < css.length && (at = past(mayMatch ? UP_TO_A_NAME : UP_TO_A_COMMA, css, at)) < css.length) {
      const character = css.charCodeAt(at);
      const isLast = character === OPEN_BRACE || (isInGroup && character === CLOSE_BRACE);
      if (isLast || character === COMMA) {
        if (mayMatch) viable.push(css.slice(start, at));
        if (isLast) break;
        start = ++at;
        mayMatch = true;
      } else if (character === DOT || character === HASH) {
        const end = past(NAME, css, ++at);
        mayMatch = mayHave(has, css.slice(at, end));
        at = end;
      } else at = pastValue(css, at);
    }
    return at;
  }

  function pastAtPrelude(css, at, isInGroup) {
    for (; at < css.length && (at = past(UP_TO_A_SEMICOLON, css, at)) < css.length; at = pastValue(css, at)) {
      const character = css.charCodeAt(at);
      if (character === OPEN_BRACE || character === SEMICOLON || (isInGroup && character === CLOSE_BRACE)) break;
    }
    return at;
  }

  function pruned(css, has) {
    const kept = [], rules = [];
    const groups = []; // for each that is open, the place of its prelude in `kept`
    let isFlat = true;
    for (let start = 0, at; (at = past(BLANKS, css, start)) < css.length; start = at) {
      const first = css.charCodeAt(at), isInGroup = groups.length > 0;
      if (first === CLOSE_BRACE && isInGroup) {
        const isEmpty = groups.pop() === kept.length - 1;
        if (isEmpty && kept.length > 1 && !/^\s*@layer/i.test(kept.at(-1))) kept.pop(); // an empty layer has a rank
        else kept.push("}");
        at++;
      } else if (first === AT) {
        const rule = at;
        at = pastAtPrelude(css, at, isInGroup);
        if (css.charCodeAt(at) === OPEN_BRACE && past(GROUP, css, rule)) {
          groups.push(kept.length);
          at++;
        } else if (css.charCodeAt(at) !== CLOSE_BRACE) {
          isFlat &&= css.charCodeAt(at) !== OPEN_BRACE || past(WITHOUT_SELECTORS, css, rule) > 0;
          at = pastValue(css, at);
        }
        kept.push(css.slice(rule, at));
      } else {
        const viable = [];
        const blockStart = pastSelectors(css, at, isInGroup, has, viable);
        const plainEnd = css.charCodeAt(blockStart) === OPEN_BRACE ? past(PLAIN_BLOCK, css, blockStart) : blockStart;
        at = plainEnd || pastValue(css, blockStart);
        const mayMatter = viable.length > 0 || (!plainEnd && LOOSE_NESTING.test(css.slice(blockStart, at)));
        // The first rule stays, or an @import that comes too late to count might take its place.
        if (!mayMatter && kept.length) continue;
        kept.push(css.slice(start, at));
        const block = css.slice(blockStart, at);
        isFlat &&= !block.includes("{", 1);
        for (const selector of viable) rules.push([selector, block]);
      }
    }
    return { css: kept.join(""), rules, isFlat };
  }

  // A sheet keeps the rules that earlier pages needed. So it soon serves all of a site's pages as it is, and then
  // Chromium need not parse it again.
  return (sheet, names) => {
    if (sheet.pruned && ![...names].some((name) => sheet.lacked.has(name))) return sheet.pruned;
    const needed = (sheet.needed ??= new Set()), lacked = (sheet.lacked = new Set());
    sheet.pruned = pruned(sheet.css, (name) => {
      const isNeeded = names.has(name) || needed.has(name);
      (isNeeded ? needed : lacked).add(name);
      return isNeeded;
    });
    return sheet.pruned;
  };
})()
