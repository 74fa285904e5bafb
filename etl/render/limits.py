"""How much of everything a page may have. docs/rendering.md says what happens past each."""

# Past these, no reader takes the page.
MAX_TAGS = 1_000_000
MAX_DEPTH = 5_000

# Past these, the markup reader takes the page from the browser.
MAX_BROWSER_NODES = 150_000
MAX_BROWSER_DEPTH = 512  # where Chromium's own parser stops nesting
MAX_BROWSER_MEMORY = 1536 * 2**20

# Past these, the rest is left out.
MAX_RESOURCES = 500
MAX_INLINED_BYTES = 32 * 2**20
MAX_PICTURE_HEIGHT = 65_536
