"""What several stages need to know of the web: URLs, encodings, HTML, stylesheets, robots.txt and opt-outs."""
