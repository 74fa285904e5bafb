"""XPaths of a layout's elements."""

import re

import numpy as np

from etl.extract.tree import LayoutTree
from etl.records.arrays import Indices

_PLAIN_NAME = re.compile(r"[a-z][a-z0-9-]*")


def xpaths(tree: LayoutTree, elements: Indices) -> list[str]:
    """A step has a position only where siblings share its tag."""
    kin = tree.parents * len(tree.tag_names) + tree.tag_codes
    order = kin.argsort(kind="stable")
    ordered = kin[order]
    first = ordered.searchsorted(ordered)
    positions = np.empty(tree.size, np.intp)
    positions[order] = (np.arange(tree.size) - first + 1) * (np.bincount(first)[first] > 1)

    # In document order the steps of an element's ancestors are on a stack, so a deep page builds no path twice.
    wanted = tree.mask(elements.tolist())
    on_the_way = (tree.sum_below(wanted) > 0).nonzero()[0]
    tests = [name if _PLAIN_NAME.fullmatch(name) else _name_test(name) for name in tree.tag_names]
    columns = (
        on_the_way,
        tree.depths[on_the_way],
        tree.tag_codes[on_the_way],
        positions[on_the_way],
        wanted[on_the_way],
    )
    steps, paths = [""], {}
    for element, depth, code, position, is_wanted in zip(*(column.tolist() for column in columns), strict=True):
        steps[depth + 1 :] = [f"{tests[code]}[{position}]" if position else tests[code]]
        if is_wanted:
            paths[element] = "/".join(steps)
    return [paths[element] for element in elements.tolist()]


def _name_test(name: str) -> str:
    return "*[name()='{}']".format(name.replace("'", ""))
