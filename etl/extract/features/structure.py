"""Features of a paragraph's place in the tree, and the ranges of paragraphs that are its contexts."""

import numpy as np

from etl.extract.page import Page
from etl.records.arrays import Indices, Numbers, running_total

_ANCESTOR_SIZES = (2, 5, 14, 40)  # a paragraph's containers are its nearest ancestors with this many paragraphs
DEEPEST = 40  # levels; below it all depths look alike
_BETWEEN = ("img picture video", "input select textarea button", "svg", "iframe ins", "hr", "br", "a")


class Structure:
    def __init__(self, page: Page, prose: Numbers) -> None:
        self._page, self._prose = page, prose
        tree, paragraphs = page.tree, page.paragraphs
        # Each element's range of paragraphs; an element inside a paragraph has that one.
        self.lows: Indices = paragraphs.ends.searchsorted(page.layout.first_texts, "right")
        self.highs: Indices = np.maximum(paragraphs.starts.searchsorted(page.layout.text_ends), self.lows)
        self.sizes = (self.highs - self.lows) * tree.has_text
        self._depths = np.minimum(tree.depths, DEEPEST)
        self._all_prose = prose.sum() + 1
        self.prose_shares = self._sum_inside(prose) / self._all_prose
        self.containers = np.array(
            [tree.nearest(self.sizes >= size)[paragraphs.holders] for size in _ANCESTOR_SIZES]
            + [tree.nearest((self.prose_shares > 0.3) & (self.sizes > 1))[paragraphs.holders]]
        )
        # Elements have the same path if they and all their ancestors have the same tags and names.
        labels = paragraphs.names.codes * len(tree.tag_names) + tree.tag_codes
        steps = ((labels + 1) * 0x9E3779B1 % 999_983 + 1) * (tree.depths * 7919 % 1009 + 1)
        self._paths = tree.sum_above(steps)
        self._tag_paths = tree.sum_above((tree.tag_codes * 0x9E3779B1 % 999_983 + 1) * (tree.depths * 7919 % 1009 + 1))
        self.peers: Indices = np.unique(self._paths[paragraphs.block_holders], return_inverse=True)[1]

    def features(self) -> list[Numbers]:
        return [*self._position(), *self._edges(), *self._peer_features(), *self._container_features()]

    def _sum_inside(self, values: Numbers) -> Numbers:
        total = running_total(values)
        inside: Numbers = total[self.highs] - total[self.lows]
        return inside

    def _position(self) -> list[Numbers]:
        page, tree, prose = self._page, self._page.tree, self._prose
        count, holders = len(prose), page.paragraphs.holders
        index, before = np.arange(count), running_total(prose)[:-1]
        headline = page.headline or 0
        stated = page.headline is not None
        shared = tree.nearest((self.lows <= headline) & (self.highs > headline) & tree.has_text)[holders]
        distance, prose_distance = index - headline, before - before[headline]
        depths = self._depths[holders]
        top = page.heading_ranks == 1
        shown = prose * ~page.paragraphs.hidden
        last_heading = np.maximum.accumulate(index * (page.heading_ranks > 0))
        constants = [np.log(count), np.log(self._all_prose), stated, shown.sum() / self._all_prose, np.log1p(top.sum())]
        constants += [page.title_similarity[headline], page.overlaps["article body"][0].any()]
        return [
            np.array(constants)[:, None].repeat(count, 1),
            index / count,
            before / self._all_prose,
            np.log1p([index, count - index, before, np.maximum(self._all_prose - before - prose, 0), depths]),
            np.sqrt(prose / self._all_prose),
            np.arcsinh(depths - depths @ prose / self._all_prose),
            stated * np.array([distance == 0, distance > 0, np.arcsinh(distance), np.arcsinh(prose_distance / 20)]),
            stated * np.array([self.prose_shares[shared], np.log(self.sizes[shared] / count)]),
            stated * np.log1p([np.maximum(depths[headline] - self._depths[shared], 0), depths - self._depths[shared]]),
            np.minimum(top.cumsum() - top[: headline + 1].sum(), 1).clip(0),
            np.log1p(index - last_heading),
            page.heading_ranks[last_heading],
        ]

    def _edges(self) -> list[Numbers]:
        """What lies between each paragraph and the one before it, and the one after it."""
        tree, paragraphs = self._page.tree, self._page.paragraphs
        common = tree.common_ancestors(paragraphs.starts[:-1], paragraphs.starts[1:])
        depths, owners = self._depths[paragraphs.block_holders], paragraphs.block_holders
        opened = self._page.layout.first_texts.searchsorted(paragraphs.starts, "right")
        counts = running_total(np.array([tree.tagged(tags) for tags in _BETWEEN]).T)[opened]
        between = [depths[:-1] - self._depths[common], depths[1:] - self._depths[common], opened[1:] - opened[:-1]]
        edges = np.zeros((len(_BETWEEN) + 6, len(owners) + 1))
        edges[:-3, 1:-1] = np.log1p(np.clip([*between, *(counts[1:] - counts[:-1]).T], 0, DEEPEST))
        edges[-3:, 1:-1] = self.prose_shares[common], self.peers[1:] == self.peers[:-1], owners[1:] == owners[:-1]
        return [edges[:, :-1], edges[:, 1:]]

    def _peer_features(self) -> list[Numbers]:
        page, prose = self._page, self._prose
        owners = page.paragraphs.block_holders
        parents = page.tree.parents[owners]
        rows = []
        for groups in (self.peers, np.unique(self._tag_paths[owners], return_inverse=True)[1], self.containers[0]):
            members, amounts = np.bincount(groups)[groups], np.bincount(groups, prose)[groups]
            linked = np.bincount(groups, page.link_shares)[groups] / members
            rows += [np.log(members), amounts / (amounts.max() + 1), np.log1p(amounts / members), linked]
        # Peers under one parent are running text; peers under a parent each are cards, posts or comments.
        opens = np.ones(len(owners))
        order = self.peers.argsort(kind="stable")
        opens[order[1:]] = (parents[order[1:]] != parents[order[:-1]]) | (np.diff(self.peers[order]) != 0)
        return [*rows, np.log(np.bincount(self.peers, opens)[self.peers])]

    def _container_features(self) -> list[Numbers]:
        page, tree, chosen = self._page, self._page.tree, self.containers
        lows, highs, headline = self.lows[chosen], self.highs[chosen], -1 if page.headline is None else page.headline
        sizes = np.maximum(highs - lows, 1)
        words = page.word_counts
        totals = running_total(np.array([words, words * page.link_shares, page.heading_ranks > 0, self._prose]).T)
        words, linked, headings, prose = (totals[highs] - totals[lows]).transpose(2, 0, 1)
        twins = np.unique(self._tag_paths * tree.has_text + tree.parents * 0.001, return_inverse=True)[1]
        branching = tree.nearest(self.sizes < self.sizes[tree.parents])[chosen]  # the outermost with the same text
        return [
            np.log(sizes),
            np.log1p(np.maximum(prose, 0) / sizes),
            prose / self._all_prose,
            linked / (words + 1),
            headings / sizes,
            (np.arange(len(self._prose)) - lows + 0.5) / sizes,
            (lows <= headline) & (headline < highs),
            np.log(np.bincount(twins)[twins[branching]]),
            np.sqrt(np.minimum(tree.sum_below(tree.tagged("img"))[chosen] / sizes, 2)),
        ]
