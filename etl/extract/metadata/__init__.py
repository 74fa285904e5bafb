"""Title, author, date and language. Each is None where the page does not state it."""
