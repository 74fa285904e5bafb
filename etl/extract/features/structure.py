"""Features of a paragraph's place in the tree, and the groups of paragraphs that are its contexts."""

import numpy as np

from etl.extract.page import HEADING_RANKS, AnalysedPage
from etl.extract.tree import LayoutTree
from etl.records.arrays import Indices, Numbers, group_sums, range_sums, running_total

DEEPEST = 40  # levels; below it all depths look alike
# A paragraph's containers are its nearest ancestors with this many paragraphs, and that with this share of the prose.
_CONTAINER_SIZES = (2, 5, 14, 40)
_CONTAINER_PROSE_SHARE = 0.3
CONTAINERS = len(_CONTAINER_SIZES) + 1

_TAGS_BETWEEN = ("img picture video", "input select textarea button", "svg", "iframe ins", "hr", "br", "a")
_MOST_BETWEEN = 40  # levels or elements between two paragraphs; more look alike
_PROSE_UNIT = 20  # words: about one paragraph, so that a distance in prose is on the scale of one in paragraphs
_MOST_IMAGES_A_PARAGRAPH = 2
# Path hashes are whole numbers, and the parent goes into the fraction to make one key of the two. Parents 1,000
# apart can collide, but the models were trained with that.
_PARENT_FRACTION = 0.001


class Structure:
    """Where a page's paragraphs lie in its tree. `prose` is each paragraph's amount of it, in words.

    Elements have the same path if they and all their ancestors have the same tags and names. Paragraphs whose blocks
    have the same path are peers.
    """

    def __init__(self, page: AnalysedPage, prose: Numbers) -> None:
        self._page, self._prose = page, prose
        tree, paragraphs = page.tree, page.paragraphs
        self._depths = np.minimum(tree.depths, DEEPEST)
        self._all_prose = prose.sum() + 1

        # Per element: its range of paragraphs. An element inside a paragraph has that one.
        self.firsts: Indices = paragraphs.ends.searchsorted(page.layout.first_texts, "right")
        self.ends: Indices = np.maximum(paragraphs.starts.searchsorted(page.layout.text_ends), self.firsts)
        self.sizes = (self.ends - self.firsts) * tree.has_text
        self.labels = paragraphs.names.codes * len(tree.tag_names) + tree.tag_codes  # one for each name and tag
        self._prose_shares = range_sums(prose, self.firsts, self.ends) / self._all_prose
        self._tag_paths = _path_hashes(tree, tree.tag_codes)

        # Per paragraph: a row for each kind of container, and the number of its group of peers.
        candidates = [self.sizes >= size for size in _CONTAINER_SIZES]
        candidates.append((self._prose_shares > _CONTAINER_PROSE_SHARE) & (self.sizes > 1))
        self.containers = np.array([tree.nearest(marked)[paragraphs.holders] for marked in candidates])
        self.peers = _groups(_path_hashes(tree, self.labels + 1)[paragraphs.block_holders])
        self.peer_order = self.peers.argsort(kind="stable")

    def features(self) -> list[Numbers]:
        return [
            self._page_features(),
            *self._position_features(),
            *self._headline_features(),
            *self._edge_features(),
            *self._peer_features(),
            *self._container_features(),
        ]

    def _page_features(self) -> Numbers:
        """Return what is the same for all of a page's paragraphs."""
        page, count = self._page, len(self._prose)
        visible_prose = self._prose * ~page.paragraphs.hidden
        values = [
            np.log(count),
            np.log(self._all_prose),
            page.headline is not None,
            visible_prose.sum() / self._all_prose,
            np.log1p((page.heading_ranks == HEADING_RANKS["h1"]).sum()),
            page.title_similarity[page.headline or 0],
            page.overlaps["article body"].of_paragraph.any(),
        ]
        return np.array(values)[:, None].repeat(count, 1)

    def _position_features(self) -> list[Numbers]:
        """Return how far down the page and how deep in the tree a paragraph lies."""
        prose, count = self._prose, len(self._prose)
        index, depths = np.arange(count), self._depths[self._page.paragraphs.holders]
        prose_before = running_total(prose)[:-1]
        prose_after = np.maximum(self._all_prose - prose_before - prose, 0)
        depth_of_prose = depths @ prose / self._all_prose
        return [
            index / count,
            prose_before / self._all_prose,
            np.log1p([index, count - index, prose_before, prose_after, depths]),
            np.sqrt(prose / self._all_prose),
            np.arcsinh(depths - depth_of_prose),
        ]

    def _headline_features(self) -> list[Numbers]:
        """Return where a paragraph lies from the headline, and from the last heading."""
        page, count = self._page, len(self._prose)
        index, holders = np.arange(count), page.paragraphs.holders
        has_headline, headline = page.headline is not None, page.headline or 0
        prose_before = running_total(self._prose)[:-1]
        distance, prose_distance = index - headline, (prose_before - prose_before[headline]) / _PROSE_UNIT

        holds_headline = (self.firsts <= headline) & (self.ends > headline) & page.tree.has_text
        common = page.tree.nearest(holds_headline)[holders]
        depths, common_depths = self._depths[holders], self._depths[common]
        levels_up, levels_down = np.maximum(depths[headline] - common_depths, 0), depths - common_depths

        h1s_so_far = (page.heading_ranks == HEADING_RANKS["h1"]).cumsum()
        last_heading = np.maximum.accumulate(index * (page.heading_ranks > 0))
        return [
            has_headline * np.array([distance == 0, distance > 0, np.arcsinh(distance), np.arcsinh(prose_distance)]),
            has_headline * np.array([self._prose_shares[common], np.log(self.sizes[common] / count)]),
            has_headline * np.log1p([levels_up, levels_down]),
            h1s_so_far > h1s_so_far[headline],
            np.log1p(index - last_heading),
            page.heading_ranks[last_heading],
        ]

    def _edge_features(self) -> list[Numbers]:
        """Return what lies between each paragraph and the one before it, and the one after it."""
        tree, paragraphs = self._page.tree, self._page.paragraphs
        blocks = paragraphs.block_holders
        common = tree.common_ancestors(paragraphs.starts[:-1], paragraphs.starts[1:])
        levels_up, levels_down = (self._depths[side] - self._depths[common] for side in (blocks[:-1], blocks[1:]))
        opened = self._page.layout.first_texts.searchsorted(paragraphs.starts, "right")  # elements so far
        tagged = np.array([tree.tagged(tags) for tags in _TAGS_BETWEEN]).T
        counts = [levels_up, levels_down, np.diff(opened), *range_sums(tagged, opened[:-1], opened[1:]).T]
        others = [self._prose_shares[common], self.peers[1:] == self.peers[:-1], blocks[1:] == blocks[:-1]]

        edges = np.zeros((len(counts) + len(others), len(blocks) + 1))  # the page's two ends stay 0
        edges[: len(counts), 1:-1] = np.log1p(np.clip(counts, 0, _MOST_BETWEEN))
        edges[len(counts) :, 1:-1] = others
        return [edges[:, :-1], edges[:, 1:]]

    def _peer_features(self) -> list[Numbers]:
        """Return the size, prose and links of a paragraph's peers, its peers by tag alone, and its first container."""
        page, blocks = self._page, self._page.paragraphs.block_holders
        rows = []
        for groups in (self.peers, _groups(self._tag_paths[blocks]), self.containers[0]):
            members, prose = group_sums(groups), group_sums(groups, self._prose)
            link_share = group_sums(groups, page.link_shares) / members
            rows += [np.log(members), prose / (prose.max() + 1), np.log1p(prose / members), link_share]

        # Peers under one parent are running text; peers under a parent each are cards, posts or comments.
        parents, peers = page.tree.parents[blocks[self.peer_order]], self.peers[self.peer_order]
        has_new_parent = np.ones(len(blocks))
        has_new_parent[self.peer_order[1:]] = (parents[1:] != parents[:-1]) | (peers[1:] != peers[:-1])
        return [*rows, np.log(group_sums(self.peers, has_new_parent))]

    def _container_features(self) -> list[Numbers]:
        """Return what each of a paragraph's containers holds, and how many siblings like it the container has."""
        page, tree, containers = self._page, self._page.tree, self.containers
        firsts, ends = self.firsts[containers], self.ends[containers]
        sizes = np.maximum(ends - firsts, 1)
        amounts = [page.word_counts, page.word_counts * page.link_shares, page.heading_ranks > 0, self._prose]
        words, linked_words, headings, prose = range_sums(np.array(amounts).T, firsts, ends).transpose(2, 0, 1)
        headline = -1 if page.headline is None else page.headline
        images = tree.sum_below(tree.tagged("img"))[containers]

        like_siblings = _groups(self._tag_paths * tree.has_text + tree.parents * _PARENT_FRACTION)
        outermost_wrapper = tree.nearest(self.sizes < self.sizes[tree.parents])[containers]  # has the same text
        return [
            np.log(sizes),
            np.log1p(np.maximum(prose, 0) / sizes),
            prose / self._all_prose,
            linked_words / (words + 1),
            headings / sizes,
            (np.arange(len(self._prose)) - firsts + 0.5) / sizes,
            (firsts <= headline) & (headline < ends),
            np.log(group_sums(like_siblings)[outermost_wrapper]),
            np.sqrt(np.minimum(images / sizes, _MOST_IMAGES_A_PARAGRAPH)),
        ]


def _path_hashes(tree: LayoutTree, codes: Indices) -> Numbers:
    """Return a hash of each element's code and its ancestors'. The primes keep the sums exact in a float."""
    code_hashes = codes * 0x9E3779B1 % 999_983 + 1
    depth_hashes = tree.depths * 7919 % 1009 + 1
    return tree.sum_above(code_hashes * depth_hashes)


def _groups(keys: Numbers) -> Indices:
    """Return the same number, from 0 up, for equal keys."""
    return np.unique(keys, return_inverse=True)[1]
