"""pagecut: web pages in, blocks and body text out."""
