"""Keys for texts that may be longer than a btree entry."""

from hashlib import sha256
from uuid import UUID


def key_of(text: str) -> UUID:
    return UUID(bytes=sha256(text.encode(errors="replace")).digest()[:16])
