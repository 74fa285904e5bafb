"""Hard pages made from ordinary ones. Labelled sets have few short, hidden, misnamed or doubled articles."""

from dataclasses import replace

import numpy as np

from etl.extract.page import Page
from etl.extract.tree import LayoutTree
from etl.learn.surgery import with_sibling, without
from etl.records import class_names
from etl.records.arrays import Mask
from etl.records.layout import HIDDEN, Layout


def shortened(page: Page, body: Mask, random: np.random.Generator) -> Layout:
    """Only the first few paragraphs of the body are left, so that comments and notices outweigh it."""
    tree, paragraphs = page.tree, page.paragraphs
    prose = (body & (page.word_counts > 12)).nonzero()[0]
    if len(prose) < 2:
        return page.layout
    last = prose[min(random.geometric(0.4), len(prose)) - 1]
    index = np.arange(len(body))
    cut = (index > last) & (index <= body.nonzero()[0][-1])
    staying = tree.sum_texts(~np.append(cut, False)[paragraphs.of_nodes])
    starts, ends = page.layout.first_texts, page.layout.text_ends
    inside = (starts >= paragraphs.ends[last]) & (ends < paragraphs.ends[body][-1] + tree.has_text)
    return without(tree, inside & (staying == 0))


def bare(page: Page, body: Mask, random: np.random.Generator) -> Layout:
    """Most of the template is gone, as on a small page written by hand."""
    tree = page.tree
    essential = tree.sum_texts(np.append(_with_headline(page, body), False)[page.paragraphs.of_nodes]) > 0
    blocks = tree.tagged("div section aside nav header footer form ul li table")
    layout = without(tree, blocks & ~essential & (random.random(tree.size) < random.uniform(0.2, 0.8)))
    return replace(layout, head=replace(layout.head, metas=[], json_ld=[]))


def hidden(page: Page, body: Mask, random: np.random.Generator) -> Layout:
    """A script that the archive lacks would have shown the article."""
    holder = _holder(page, _with_headline(page, body) if random.random() < 0.5 else body)
    return replace(page.layout, flags=page.layout.flags | HIDDEN * page.tree.within(page.tree.mask([holder])))


def misnamed(page: Page, body: Mask, random: np.random.Generator) -> Layout:
    holder = _holder(page, _with_headline(page, body) if random.random() < 0.7 else body)
    tags, attributes = page.layout.tags.copy(), page.layout.attributes.copy()
    tags[holder] = str(random.choice(["aside", "div"]))
    attributes[holder] = {"class": str(random.choice(class_names.MISLEADING_CLASSES))}
    return replace(page.layout, tags=tags, attributes=attributes)


def followed_by(page: Page, body: Mask, other: Page, other_body: Mask) -> Layout:
    """Another page's story comes after this one's, in an element of the same name, as under endless scrolling."""
    story, graft = _holder(page, _with_headline(page, body)), _holder(other, _with_headline(other, other_body))
    if page.headline is None or other.headline is None or min(page.tree.depths[story], other.tree.depths[graft]) < 2:
        return page.layout
    layout = with_sibling(page.tree, story, other.layout, graft)
    added = page.layout.ends[story]
    layout.tags[added], layout.attributes[added] = layout.tags[story], layout.attributes[story]
    return layout


def page_of(layout: Layout) -> Page:
    return Page(LayoutTree(layout))


def _with_headline(page: Page, body: Mask) -> Mask:
    story: Mask = body | (np.arange(len(body)) == page.headline)
    return story


def _holder(page: Page, chosen: Mask) -> int:
    paragraphs = page.paragraphs
    return int(page.tree.common_ancestors(paragraphs.starts[chosen][:1], paragraphs.ends[chosen][-1:] - 1)[0])
