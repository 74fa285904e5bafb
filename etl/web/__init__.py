"""What several stages need to know of the web: URLs, character sets and stylesheet references."""
