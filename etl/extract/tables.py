"""Tables of data, told from the tables that only lay a page out."""

import numpy as np

from etl.extract.tree import LayoutTree
from etl.records.arrays import Indices, Mask, Numbers
from etl.records.layout import starts_paragraph

# The most characters and paragraphs in one cell. Header cells vouch for a table, so it may then hold more.
_PLAIN_CELL = (400, 3)
_HEADED_CELL = (1500, 12)


def data_rows(tree: LayoutTree, lengths: Numbers) -> Mask:
    """The <tr> elements of data tables; `lengths` are those of the text nodes."""
    tables = tree.tagged("table")
    if not tables.any():
        return tables
    table_of = tree.nearest(tables)
    rows, cells = tree.tagged("tr"), tree.tagged("td th") & tree.has_text
    headed = tree.sum_below(tree.tagged("th") & tree.has_text) > 0
    limits = np.where(headed[table_of][:, None], _HEADED_CELL, _PLAIN_CELL)
    paragraphs = tree.sum_texts(starts_paragraph(tree.layout.text_breaks))
    crowded = cells & ((tree.sum_texts(lengths) > limits[:, 0]) | (paragraphs > limits[:, 1]))
    structure = tree.tagged("table h1 h2 pre form") & tree.has_text
    filled_rows = tree.sum_below(rows & tree.has_text)
    is_data = (
        tables
        & (tree.sum_below(crowded | structure) == 1)  # the table itself
        & (filled_rows > 1)
        & (tree.sum_below(cells) > filled_rows)
    )
    for table in is_data.nonzero()[0].tolist():
        is_data[table] = tree.layout.attributes[table].get("role") != "presentation"
    found: Mask = rows & is_data[table_of] & tree.has_text
    return found


def cells_of(tree: LayoutTree, row: int) -> list[int]:
    cells, child, ends = [], row + 1, tree.ends
    while child < ends[row]:
        cells.append(child)
        child = int(ends[child])
    return cells


def table_of_rows(tree: LayoutTree, rows: Indices) -> Indices:
    return tree.nearest(tree.tagged("table"))[rows]
