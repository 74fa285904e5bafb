"""Features of a paragraph's own text, none of which depends on its language."""

import numpy as np

from etl.extract.page import AnalysedPage
from etl.extract.words import CharacterKind
from etl.records.arrays import Numbers, factorize, group_sums
from etl.records.layout import BOLD, ITALIC, PINNED

_SENTENCE_ENDS = [CharacterKind.FULL_STOP, CharacterKind.EXCLAMATION, CharacterKind.QUESTION]
# The kinds of a paragraph's first character and of its last that are each a feature.
_FIRST_KINDS = np.array(
    [
        CharacterKind.PLAIN,
        CharacterKind.UPPER_CASE,
        CharacterKind.DIGIT,
        CharacterKind.SYMBOL,
        CharacterKind.QUOTE,
        CharacterKind.BRACKET,
        CharacterKind.DASH,
    ]
)
_LAST_KINDS = np.array(
    [
        CharacterKind.DIGIT,
        CharacterKind.SYMBOL,
        *_SENTENCE_ENDS,
        CharacterKind.COLON,
        CharacterKind.ELLIPSIS,
        CharacterKind.QUOTE,
        CharacterKind.BRACKET,
        CharacterKind.SEPARATOR,
    ]
)
_HAN_DISCOUNT = 0.45  # a word of Chinese has about two characters
_FULL_PROSE_WORDS = 20  # a shorter paragraph counts as prose only in proportion
_NO_SENTENCE_WEIGHT = 0.5  # and one that ends no sentence counts this much
_SIZE_STEPS = np.array([4, 12, 40])  # words: a label, a sentence, a paragraph
# Ratios are capped, so that one URL or one acronym makes no outlier.
_MOST_CHARACTERS_A_WORD = 15
_MOST_CAPITALS_A_WORD = 1.5
_ALL_STATED = 0.97  # this share of a paragraph's words in the stated article body means that it is quoted there
_ALL_LINKED = 0.95

_LINK_KINDS = _INTERNAL, _EXTERNAL, _FRAGMENT, _ACTION = range(1, 5)  # 0 is no link
_HOST_OFFSET = 24  # characters: room for the scheme and a subdomain before the page's own host
_PATH_OFFSET = len("https://")

_BUCKET_MASK = 0x7FFF  # words are counted in this many buckets of their hashes
_MOST_USES_ELSEWHERE = 2  # further uses in the prose tie a word no closer to it
_TITLE_TEXTS = ("title", "shared title", "description")


def text_features(page: AnalysedPage) -> tuple[list[Numbers], Numbers]:
    """Return the features, and each paragraph's amount of prose in words."""
    paragraphs, tree, count = page.paragraphs, page.tree, len(page.paragraphs)
    words, lengths = page.word_counts, page.words.lengths[:count]
    kind_counts, first_kind, last_kind = (values[:count] for values in page.words.character_kinds())
    sentences = kind_counts[:, _SENTENCE_ENDS].sum(1)
    size = words - _HAN_DISCOUNT * kind_counts[:, CharacterKind.HAN_OR_KANA]
    unlinked = size * (1 - page.link_shares)
    prose = unlinked * np.minimum(size / _FULL_PROSE_WORDS, 1) * np.where(sentences, 1, _NO_SENTENCE_WEIGHT)
    node_counts = paragraphs.ends - paragraphs.starts
    flags = page.layout.flags[tree.text_parents]
    rows = [
        np.log1p([size, lengths, prose, sentences, node_counts, words / (sentences + 1)]),
        np.minimum(size / _SIZE_STEPS[:, None], 1),
        np.minimum(lengths / (words + 1), _MOST_CHARACTERS_A_WORD),
        np.sqrt(kind_counts.T[CharacterKind.PLAIN + 1 :] / lengths),
        np.minimum(kind_counts[:, CharacterKind.UPPER_CASE] / (words + 1), _MOST_CAPITALS_A_WORD),
        first_kind == _FIRST_KINDS[:, None],
        last_kind == _LAST_KINDS[:, None],
        np.array([text.endswith("...") for text in paragraphs.texts]),
        paragraphs.share_of(flags & BOLD > 0),
        paragraphs.share_of(flags & ITALIC > 0),
        paragraphs.share_of(tree.texts_within(tree.tagged("button label"))),
        paragraphs.share_of(tree.texts_within(tree.tagged("code"))),
        flags[paragraphs.starts] & PINNED > 0,
        paragraphs.hidden,
        paragraphs.is_code,
        page.heading_ranks,
        page.heading_ranks > 0,
        page.title_similarity,
        np.concatenate(list(page.overlaps.values())),
        page.overlaps["article body"].of_paragraph > _ALL_STATED,
        *_link_features(page),
        *_repetition_features(page, prose),
    ]
    return rows, prose


def _link_features(page: AnalysedPage) -> list[Numbers]:
    """Return how much of a paragraph is linked, and where its last link leads."""
    paragraphs, links, attributes = page.paragraphs, page.paragraphs.node_links, page.layout.attributes
    anchors = page.tree.mask(links.tolist()).nonzero()[0]
    hrefs = [attributes[anchor].get("href", "") for anchor in anchors.tolist()]
    kinds, uses, path_lengths = np.zeros((3, page.tree.size), np.intp)  # per element
    kinds[anchors] = [_link_kind(href, page.host) for href in hrefs]
    uses[anchors] = group_sums(factorize(hrefs)[1])
    path_lengths[anchors] = [len(href) - href.find("/", _PATH_OFFSET) for href in hrefs]
    kinds[0] = uses[0] = path_lengths[0] = 0  # the root stands for no link

    opens_link = (links > 0) & (links != np.append(0, links[:-1]))
    last_link = np.maximum.reduceat(links * (paragraphs.of_nodes >= 0), paragraphs.starts)
    return [
        page.link_shares,
        page.link_shares > _ALL_LINKED,
        np.log1p([paragraphs.sum_nodes(opens_link), uses[last_link], path_lengths[last_link]]),
        links[paragraphs.starts] > 0,
        links[paragraphs.ends - 1] > 0,
        kinds[last_link] == np.array(_LINK_KINDS)[:, None],
    ]


def _link_kind(href: str, host: str) -> int:
    if href.startswith(("http", "//")):
        return _INTERNAL if host in href[: len(host) + _HOST_OFFSET] else _EXTERNAL
    if href.startswith(("javascript:", "mailto:", "tel:")) or href in ("", "#"):
        return _ACTION
    return _FRAGMENT if href[0] == "#" else _INTERNAL


def _repetition_features(page: AnalysedPage, prose: Numbers) -> list[Numbers]:
    """Return whether a paragraph is there twice, and whether its words are those of the page's prose and title."""
    words, count = page.words, len(page.paragraphs)
    _, text_codes = factorize(page.paragraphs.texts)
    # Codes are given in order of appearance, so a new text has a higher one than any before it.
    is_repeat = text_codes <= np.maximum.accumulate(np.append(-1, text_codes[:-1]))
    shown = ~page.paragraphs.hidden

    buckets = words.hashes & _BUCKET_MASK
    prose_per_word = prose / np.maximum(page.word_counts, 1) * ~is_repeat
    in_prose = np.append(prose_per_word, np.zeros(len(page.overlaps)))[words.text_of]  # stated texts are no prose
    in_other_prose = np.maximum(group_sums(buckets, in_prose) - in_prose, 0)
    in_title = np.any([page.stated_words[name] for name in _TITLE_TEXTS], 0)
    # Like an inverse document frequency, rarity discounts the page's stop words without knowing its language.
    common_uses = 2 + len(buckets) / 500
    rarity = 1 / (1 + group_sums(buckets) / common_uses)
    total_rarity = words.total(rarity)[:count] + 1
    return [
        is_repeat,
        np.log(group_sums(text_codes)),
        group_sums(text_codes, shown) > shown,  # another copy is visible
        words.total(np.minimum(in_other_prose, _MOST_USES_ELSEWHERE) * rarity)[:count] / total_rarity,
        words.total(in_title * rarity)[:count] / total_rarity,
        words.total(1 - rarity)[:count] / (page.word_counts + 1),
    ]
