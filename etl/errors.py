"""The error that users are meant to read."""


class PagecutError(Exception):
    """A fault in the input or the set-up that stops a command. The message is one line that names cause and cure."""


def printable(text: str) -> str:
    """On one line and without control characters, since a file's name or a URL may hold anything."""
    return "".join(character if character.isprintable() else " " for character in text)
