"""The error that users are meant to read."""


class PagecutError(Exception):
    """A fault in the input or the set-up that stops a command. The message is one line that names cause and cure."""
