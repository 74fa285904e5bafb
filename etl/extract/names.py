"""What a page's authors call its elements: the words in class, id, role and itemprop."""

import numpy as np

from etl.extract.tree import LayoutTree
from etl.records import class_names
from etl.records.arrays import Mask, factorize

_LONGEST = 300  # characters; beyond it lie utility classes and tags, which say nothing of the element


class Names:
    """Pages repeat their names, so each distinct one is read once. Elements without text count as nameless."""

    def __init__(self, tree: LayoutTree) -> None:
        named = tree.has_text.nonzero()[0]
        self.elements: list[int] = named.tolist()
        self.attributes = list(map(tree.layout.attributes.__getitem__, self.elements))
        names = [
            f"{a.get('id', '')} {a.get('role', '')} {a.get('itemprop', '')} {a.get('class', '')}"[:_LONGEST]
            if a
            else ""
            for a in self.attributes
        ]
        distinct, codes = factorize(["", *names])
        self.words, kinds = factorize(
            list(map(class_names.split_name, distinct))
        )  # so "post-1" and "post-2" are one kind
        self.kinds = np.zeros(tree.size, np.intp)  # each element's place in `words`
        self.kinds[named] = kinds[codes[1:]]
        self._users: dict[str, list[int]] = {}
        for code, words in enumerate(self.words):
            for word in words:
                self._users.setdefault(word, []).append(code)

    def having(self, words: str) -> Mask:
        """The elements whose names have one of the words, which are parted by spaces."""
        found = np.zeros(len(self.words), np.bool_)
        for word in words.split():
            if word in self._users:
                found[self._users[word]] = True
        return found[self.kinds]
