"""Features of a paragraph's own text, none of which depends on its language."""

import numpy as np

from etl.extract.page import Page
from etl.extract.words import KIND_COUNT, SENTENCE_ENDS
from etl.records.arrays import Numbers, factorize, running_total
from etl.records.layout import BOLD, ITALIC, PINNED

_KIND_COLUMNS = np.arange(KIND_COUNT)[:, None]
_INSIDE, _OUTSIDE, _FRAGMENT, _ACTION = range(1, 5)


def text_features(page: Page) -> tuple[list[Numbers], Numbers]:
    """Rows with a value for each paragraph; and each paragraph's amount of prose, in words."""
    paragraphs, count = page.paragraphs, len(page.paragraphs)
    words, lengths = page.word_counts, page.words.lengths[:count]
    kinds, first_kind, last_kind = (values[:count] for values in page.words.character_kinds())
    sentences = kinds[:, SENTENCE_ENDS].sum(1)
    size = words - 0.45 * kinds[:, 1]  # a word of Chinese has about two characters
    prose = size * (1 - page.link_shares) * np.minimum(size / 20, 1) * np.where(sentences, 1, 0.5)
    flags = page.layout.flags[page.tree.text_parents]
    rows = [
        np.log1p([size, lengths, prose, sentences, paragraphs.ends - paragraphs.starts, words / (sentences + 1)]),
        np.minimum(size / np.array([[4], [12], [40]]), 1),
        np.minimum(lengths / (words + 1), 15),
        np.sqrt(kinds.T[1:] / lengths),
        np.minimum(kinds[:, 2] / (words + 1), 1.5),
        first_kind == _KIND_COLUMNS[[0, 2, 3, 4, 11, 12, 14]],
        last_kind == _KIND_COLUMNS[[3, 4, 6, 7, 8, 9, 10, 11, 12, 13]],
        np.array([text.endswith("...") for text in paragraphs.texts]),
        paragraphs.share_of(flags & BOLD > 0),
        paragraphs.share_of(flags & ITALIC > 0),
        paragraphs.share_of(page.tree.texts_within(page.tree.tagged("button label"))),
        paragraphs.share_of(page.tree.texts_within(page.tree.tagged("code"))),
        flags[paragraphs.starts] & PINNED > 0,
        paragraphs.hidden,
        paragraphs.is_code,
        page.heading_ranks,
        page.heading_ranks > 0,
        page.title_similarity,
        np.concatenate(list(page.overlaps.values())),
        page.overlaps["article body"][0] > 0.97,
        *_link_features(page),
        *_repetition_features(page, prose),
    ]
    return rows, prose


def _link_features(page: Page) -> list[Numbers]:
    paragraphs, links = page.paragraphs, page.paragraphs.node_links
    host, attributes = page.host, page.layout.attributes
    anchors = page.tree.mask(links.tolist()).nonzero()[0]
    hrefs = [attributes[anchor].get("href", "") for anchor in anchors.tolist()]
    kinds, uses, lengths = (np.zeros(page.tree.size, np.intp) for _ in range(3))
    kinds[anchors] = [_link_kind(href, host) for href in hrefs]
    targets = factorize(hrefs)[1]
    uses[anchors], lengths[anchors] = np.bincount(targets)[targets], [len(href) - href.find("/", 8) for href in hrefs]
    kinds[0] = uses[0] = lengths[0] = 0
    opened = running_total((links > 0) & (links != np.append(0, links[:-1])))
    first_link = np.maximum.reduceat(links * (paragraphs.of_nodes >= 0), paragraphs.starts)
    return [
        page.link_shares,
        page.link_shares > 0.95,
        np.log1p([opened[paragraphs.ends] - opened[paragraphs.starts], uses[first_link], lengths[first_link]]),
        links[paragraphs.starts] > 0,
        links[paragraphs.ends - 1] > 0,
        kinds[first_link] == np.array([[_INSIDE], [_OUTSIDE], [_FRAGMENT], [_ACTION]]),
    ]


def _link_kind(href: str, host: str) -> int:
    if href.startswith(("http", "//")):
        return _INSIDE if host in href[: len(host) + 24] else _OUTSIDE
    if href.startswith(("javascript:", "mailto:", "tel:")) or href in ("", "#"):
        return _ACTION
    return _FRAGMENT if href[0] == "#" else _INSIDE


def _repetition_features(page: Page, prose: Numbers) -> list[Numbers]:
    """Whether a paragraph is there twice, and whether its words are those of the page's prose."""
    words, count = page.words, len(page.paragraphs)
    same = factorize(page.paragraphs.texts)[1]
    is_repeat = same <= np.maximum.accumulate(np.append(-1, same[:-1]))
    shown = ~page.paragraphs.hidden
    buckets = words.hashes & 0x7FFF
    in_prose = np.append(prose / np.maximum(page.word_counts, 1) * ~is_repeat, np.zeros(len(page.overlaps)))[
        words.text_of
    ]
    elsewhere = np.maximum(np.bincount(buckets, in_prose)[buckets] - in_prose, 0)
    rarity = 1 / (1 + np.bincount(buckets).take(buckets) / (2 + len(buckets) / 500))
    in_title = np.any(list(page.stated_words.values())[:3], 0)
    weight = words.total(rarity)[:count] + 1
    return [
        is_repeat,
        np.log(np.bincount(same)[same]),
        np.bincount(same, shown)[same] > shown,
        words.total(np.minimum(elsewhere, 2) * rarity)[:count] / weight,
        words.total(in_title * rarity)[:count] / weight,
        words.total(1 - rarity)[:count] / (page.word_counts + 1),
    ]
