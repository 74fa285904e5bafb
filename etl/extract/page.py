"""What the selectors and the metadata readers know of a page."""

import numpy as np

from etl.extract.metadata.statements import Statements
from etl.extract.paragraphs import Paragraphs
from etl.extract.tree import LayoutTree
from etl.extract.words import Words
from etl.records import class_names
from etl.records.arrays import Mask, Numbers, running_total
from etl.web.urls import host_of

_HEADING_RANKS = {"h1": 1.0, "h2": 0.5, "h3": 0.3, "h4": 0.2, "h5": 0.15, "h6": 0.1}
_STATED = ("title", "shared title", "description", "article body", "things", "reviews")


class Page:
    """The arrays are per paragraph."""

    def __init__(self, tree: LayoutTree, unwanted: Mask | None = None) -> None:
        self.tree, self.layout = tree, tree.layout
        self.host = host_of(tree.layout.url).removeprefix("www.")
        self.paragraphs = paragraphs = Paragraphs(tree, unwanted)
        self.statements = said = Statements(tree.layout.head)
        stated = [
            said.title,
            next(said.meta("og:title twitter:title"), "") or next(said.linked_text("headline"), ""),
            next(said.meta("description og:description twitter:description"), ""),
            next(said.linked_text("articleBody"), ""),
            said.strings(("description", "name", "text"), ("itemListElement", "item", "acceptedAnswer")),
            said.strings(("reviewBody",), ("review",)),
        ]
        self.words = Words(paragraphs.texts + stated)
        self.word_counts = self.words.counts[: len(paragraphs)]
        self.link_shares = self.share_of(paragraphs.node_links > 0)
        ranks = np.array([_HEADING_RANKS.get(name, 0.0) for name in tree.tag_names])[tree.tag_codes]
        self.heading_ranks = ranks[tree.nearest(ranks > 0)[paragraphs.holders]]
        self.stated_words = self.words.among(len(paragraphs))  # in the order of `overlaps`
        self.overlaps = {name: self._overlap(text) for text, name in enumerate(_STATED, len(paragraphs))}
        self.title_likeness = np.maximum(*(np.sqrt(np.prod(self.overlaps[name], 0)) for name in _STATED[:2]))
        self.headline = self._find_headline()

    def share_of(self, nodes: Mask) -> Numbers:
        """The share of each paragraph's characters that lies in these text nodes."""
        paragraphs = self.paragraphs
        part, whole = running_total(paragraphs.node_lengths * nodes), running_total(paragraphs.node_lengths)
        share: Numbers = (part[paragraphs.ends] - part[paragraphs.starts]) / np.maximum(
            whole[paragraphs.ends] - whole[paragraphs.starts], 1
        )
        return share

    def _overlap(self, text: int) -> tuple[Numbers, Numbers]:
        """The words that a paragraph shares with a stated text, as a share of the paragraph and of that text."""
        count = len(self.paragraphs)
        if not self.words.counts[text]:
            return np.zeros(count), np.zeros(count)
        shared = np.bincount(self.words.owners[self.stated_words[text - count]], minlength=count)[:count]
        shared = np.minimum(shared, self.words.counts[text])
        return shared / np.maximum(self.word_counts, 1), shared / self.words.counts[text]

    def _find_headline(self) -> int | None:
        """The paragraph most like the stated title, given a heading's rank and prose after it."""
        paragraphs, ranks = self.paragraphs, self.heading_ranks
        if not len(paragraphs):
            return None
        prose = running_total(self.word_counts * (1 - self.link_shares) * (self.word_counts > 12))
        following = prose[np.minimum(np.arange(len(ranks)) + 13, len(ranks))] - prose[1:]
        named = paragraphs.within(
            paragraphs.names.having(class_names.HEADLINE) & (self.tree.sum_below(self.tree.has_text) < 5)
        )
        aside = paragraphs.within(self.tree.tagged("nav footer li") | paragraphs.names.having(class_names.NOT_HEADLINE))
        # The site's name may be most of the title, and then looks more like it than the headline does.
        opens_title = (ranks == 1) & (self.link_shares == 0)
        opens_title[opens_title] = [
            self.statements.title.startswith(paragraphs.texts[n]) for n in opens_title.nonzero()[0]
        ]
        merits = (
            self.title_likeness
            + 0.6 * ranks
            + 0.3 * opens_title
            + 0.1 * named
            + 0.2 * np.minimum(following / 60, 1)
            + 0.15 * np.minimum(self.word_counts / 5, 1)
            - 0.25 * self.link_shares
            - 0.3 * aside
            - 0.3 * paragraphs.hidden
            - 0.3 * prose[:-1] / max(prose[-1], 1)
        )
        merits[(self.words.lengths[: len(ranks)] > 250) | ((self.title_likeness < 0.55) & (ranks < 1))] = -1
        best = int(merits.argmax())
        return best if merits[best] > 0.3 else None
