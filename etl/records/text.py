"""Text as PostgreSQL can hold it."""


def storable(text: str) -> str:
    """Return the text without NUL and lone surrogates, which JSON and some pages can spell."""
    return text.replace("\0", "").encode(errors="replace").decode()
