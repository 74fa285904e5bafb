"""How much of a page the browser takes. docs/rendering.md says what happens past each."""

# Past these, the markup reader takes the page from the browser.
MAX_BROWSER_NODES = 150_000
MAX_BROWSER_DEPTH = 512  # where Chromium's own parser stops nesting
MAX_BROWSER_MEMORY = 1536 * 2**20

# Past these, the rest is left out.
MAX_RESOURCES = 500
MAX_POSTS = 20
MAX_INLINED_BYTES = 32 * 2**20
MAX_PICTURE_HEIGHT = 65_536
