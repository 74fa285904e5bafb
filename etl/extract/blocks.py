"""The segmentation's blocks, described: their text, the part in the body, role, score and reason."""

from math import isnan

import numpy as np

from etl.extract.page import Page
from etl.extract.paragraphs import Paragraphs
from etl.extract.roles import ROLES, paragraph_roles
from etl.extract.selection import Selection
from etl.extract.whitespace import collapse, with_breaks
from etl.extract.xpaths import xpaths
from etl.records.arrays import Indices, running_total
from etl.records.document import Block, Segmentation
from etl.records.layout import HIDDEN, starts_paragraph


def describe_blocks(page: Page, segmentation: Segmentation, selection: Selection) -> list[Block]:
    paragraphs = page.paragraphs
    layout, tree, blocks = paragraphs.layout, paragraphs.tree, segmentation.text_blocks.astype(np.intp)
    count, nodes = len(segmentation.boxes), np.arange(len(blocks))
    if not count:
        return []
    texts, body_texts = _texts(paragraphs, blocks, selection, count)
    first, last = np.empty(count, np.intp), np.empty(count, np.intp)
    first[blocks[::-1]], last[blocks] = nodes[::-1], nodes

    of_nodes, roles = paragraphs.of_nodes, paragraph_roles(paragraphs, selection.kept, page.headline)
    controls = tree.texts_within(tree.tagged("select textarea"))
    node_roles = np.where(controls, ROLES.index("form"), np.append(roles, 0)[of_nodes])
    votes = np.bincount(blocks * len(ROLES) + node_roles, paragraphs.node_lengths, count * len(ROLES)).reshape(
        count, -1
    )
    votes[:, ROLES.index("body")] *= 10**9  # a block with any of the body in it is a body block
    overruled = dict(enumerate(selection.block_reasons))
    overruled |= dict.fromkeys(blocks[tree.texts_within(paragraphs.unwanted)].tolist(), "a drop selector")
    overruled |= {
        int(blocks[paragraphs.starts[index]]): reason
        for index, reason in selection.reasons.items()
        if selection.kept[index] or not body_texts[blocks[paragraphs.starts[index]]]
    }
    confidences: dict[int, list[float]] = {}
    for node, confidence in layout.ocr_confidences.items():
        confidences.setdefault(int(blocks[node]), []).append(confidence)

    boxes = segmentation.boxes.astype(np.float64)
    boxes[:, 2:] -= boxes[:, :2]
    hidden = np.bincount(blocks, layout.flags[tree.text_parents] & HIDDEN == 0, count) == 0
    scores = paragraphs.block_means(segmentation, np.append(selection.scores, 0)[of_nodes])
    columns = (
        boxes.round(2),
        hidden,
        votes.argmax(1),
        scores,
        paragraphs.block_means(segmentation, paragraphs.node_links > 0),
    )
    paths = xpaths(tree, tree.holders(first, last))
    described = []
    for n, (box, is_hidden, role, score, link_ratio) in enumerate(zip(*(c.tolist() for c in columns), strict=True)):
        x, y, width, height = (None, None, None, None) if isnan(box[0]) else box
        reason = overruled.get(n) or _reason(ROLES[role], bool(body_texts[n]), is_hidden, link_ratio)
        block = Block(
            x, y, width, height, is_hidden, ROLES[role], score, reason, texts[n], body_texts[n], link_ratio, paths[n]
        )
        if segmentation.ocr_texts:
            block.ocr_text = segmentation.ocr_texts[n]
        if n in confidences:
            block.ocr_confidence = sum(confidences[n]) / len(confidences[n])
        described.append(block)
    return described


def _reason(role: str, in_body: bool, hidden: bool, link_ratio: float) -> str:
    if in_body:
        return "scored as body"
    if role == "title":
        return "the headline, given as the title"
    if hidden:
        return "low score: hidden"
    if link_ratio > 0.5:
        return "low score: mostly links"
    return "low score" if role == "other" else f"low score: marked up as {role}"


def _texts(paragraphs: Paragraphs, blocks: Indices, selection: Selection, count: int) -> tuple[list[str], list[str]]:
    """Put together from runs of text nodes that share block and paragraph. Most runs are a whole paragraph."""
    layout, reading, of_nodes = paragraphs.layout, paragraphs.reading, paragraphs.of_nodes
    opens = starts_paragraph(reading.breaks)
    opens[1:] |= blocks[1:] != blocks[:-1]
    bounds = np.append(opens.nonzero()[0], len(blocks))
    starts, ends = bounds[:-1], bounds[1:]
    indices = of_nodes[starts]
    whole = np.append(paragraphs.ends - paragraphs.starts, 0)[indices] == ends - starts
    unaltered = np.diff(running_total(reading.altered)[bounds]) == 0
    kept = np.append(selection.kept, False)[indices]

    texts: list[list[str]] = [[] for _ in range(count)]
    bodies: list[list[str]] = [[] for _ in range(count)]
    columns = (starts, ends, blocks[starts], indices, whole, whole & unaltered, kept)
    for start, end, block, index, is_whole, is_same, is_kept in zip(*(c.tolist() for c in columns), strict=True):
        if is_same:
            texts[block].append(paragraphs.texts[index])
        else:
            texts[block].append(collapse("".join(with_breaks(layout.texts[start:end], layout.text_breaks[start:end]))))
        if is_kept:
            read = paragraphs.texts[index] if is_whole else collapse("".join(paragraphs.pieces[start:end]))
            bodies[block] += [read] if read else []
    return list(map("\n".join, texts)), list(map("\n".join, bodies))
