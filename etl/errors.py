"""The errors that users are meant to read."""


class PagecutError(Exception):
    """A fault in the input or the set-up that stops a command. The message is one line that names cause and cure."""


class PageError(Exception):
    """One page cannot be processed. The message is the reason in its outcome."""


class SkippedError(PageError):
    """An input turns out to need no work, as when its record holds no page."""


def printable(text: str) -> str:
    """On one line and without control characters, since a file's name or a URL may hold anything."""
    return "".join(character if character.isprintable() else " " for character in text)
