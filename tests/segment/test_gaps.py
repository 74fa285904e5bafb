"""The published gap method."""

import numpy as np
import pytest

from etl.errors import PagecutError
from etl.segment.gaps import find_atoms
from etl.segment.thresholds import cluster_tops, estimate, peak
from etl.settings.recipe import SegmentOptions
from tests.segment.checks import blocks_of, checked, example

# The patent's worked example: a peak at 16, with local maxima on both sides.
COUNTS = {11: 4, 12: 1, 13: 2, 14: 6, 15: 3, 16: 20, 17: 5, 21: 7, 22: 2, 25: 5, 47: 3}
WORKED = np.repeat(list(COUNTS), list(COUNTS.values())).astype(np.float32)


def threshold(distances, estimator, granularity="normal"):
    distances = np.float32(distances)
    options = SegmentOptions(gap_threshold=estimator, granularity=granularity)
    return estimate(
        distances, options.gap_threshold, options.granularity, lambda limit: 1 + int((distances > limit).sum())
    )


def placed(*boxes):
    """Each box is an input control, so that its atom has exactly that box."""
    return "".join(
        f'<button style="position:absolute;left:{x}px;top:{y}px;width:{w}px;height:{h}px">{name}</button>'
        for name, (x, y, w, h) in zip("ABCDEF", boxes, strict=False)
    )


def test_the_worked_example_peaks_at_16_with_finer_and_coarser_cuts():
    assert [peak(WORKED, step) for step in range(-2, 4)] == [11, 14, 16, 21, 25, 47]
    assert [threshold(WORKED, "peak", each) for each in ("fine", "normal", "coarse")] == [14, 16, 21]


def test_percentile():
    assert threshold([0, 0, 0, 0, 10, 20, 30, 40, 50], "percentile") == 30
    assert threshold([10, 20, 30, 40, 50], "percentile:75") == 40


def test_mean_and_deviation_is_clamped_at_zero():
    assert threshold([18, 22], "deviation") == 16
    assert threshold([18, 22], "deviation:1") == 22
    assert threshold([1, 99], "deviation") == 0


def test_kmeans():
    assert threshold([4, 5, 6, 40, 42, 44], "kmeans") == 6
    assert cluster_tops(np.float32([4, 5, 20, 21, 200, 205]), 3) == [5, 21, 205]
    assert threshold([7, 7, 7], "kmeans:5") == 7


def test_a_target_is_met_or_neared():
    assert threshold([5, 10, 20, 40], "percentile", "3") == 10
    assert threshold([5, 10, 10, 10, 10, 40], "percentile", "3") == 10
    assert threshold([5, 10], "percentile", "99") == 0


def test_kmeans_with_a_target_cuts_only_between_clusters():
    assert threshold([4, 5, 20, 21, 22, 200, 205], "kmeans:3", "4") == 22


def test_a_chain_merges_and_the_threshold_is_inclusive(render):
    layout = render(placed((0, 0, 90, 30), (0, 35, 90, 30), (0, 81, 90, 30), (0, 116, 90, 30)))
    assert blocks_of(layout, gap_threshold=15) == ["A B", "C D"]
    assert blocks_of(layout, gap_threshold=16) == ["A B C D"]
    assert checked(layout, gap_threshold="peak").threshold == 5
    assert checked(layout, gap_threshold=16).boxes.tolist() == [[0, 0, 90, 146]]


def test_boxes_must_overlap_on_an_axis(render):
    layout = render(placed((0, 0, 90, 30), (92, 32, 90, 30), (172, 64, 90, 30)))
    assert blocks_of(layout, gap_threshold=50) == ["A", "B C"]
    assert blocks_of(layout, gap_threshold=50, min_overlap=0.5) == ["A", "B", "C"]


def test_atoms_of_every_kind_share_no_text(render):
    layout = render(
        "<p>Text</p><svg width=40 height=40></svg><video></video><ul><li>One<li><a href=/>Two</a></ul>"
        "<button>Go</button><hr><ol><li><p>A card</p></ol><p hidden>Hidden</p>"
    )
    atoms = find_atoms(layout, layout.geometry)
    assert atoms.kinds == ["image", "animation", "list", "control", "separator", "text", "text"]
    assert atoms.of_texts.tolist() == [5, 2, 2, 3, 6, -1]


@pytest.mark.parametrize("estimator", ["learned", "peak", "percentile", "deviation:0", "kmeans"])
def test_granularity_orders_the_number_of_blocks(render, estimator):
    layout = example(render, "tides.html")
    fine, normal, coarse = (
        len(checked(layout, gap_threshold=estimator, granularity=each).boxes) for each in ("fine", "normal", "coarse")
    )
    assert fine >= normal >= coarse
    assert fine > coarse


@pytest.mark.parametrize(
    "given",
    [
        {"granularity": "0"},
        {"granularity": "medium"},
        {"gap_threshold": "kmeans:1"},
        {"gap_threshold": "-3"},
        {"gap_threshold": "percentile:101"},
        {"ocr_languages": "eng --psm 0"},
    ],
)
def test_a_bad_option_is_named(given):
    with pytest.raises(PagecutError, match=f"option {next(iter(given)).replace('_', '-')}: .* is not"):
        SegmentOptions.from_user(given)
