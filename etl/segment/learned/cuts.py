"""Which seams become block boundaries."""

import numpy as np

from etl.records.layout import Floats
from etl.segment.blocks import Mask
from etl.segment.learned.seams import KIND, Seams
from etl.settings.segment import Granularity

_LEAST_LOG_ODDS = {"fine": -1.4, "normal": -0.4, "coarse": 0.8}
_RULE_WEIGHT = 3


def choose_cuts(seams: Seams, log_odds: Floats, granularity: Granularity) -> Mask:
    """`log_odds` is the model's belief in a boundary at each seam."""
    # Repeated items are parted alike: each seam leans halfway to the mean of those under the same element.
    shared = np.bincount(seams.around, log_odds)[seams.around] / np.bincount(seams.around)[seams.around]
    strengths = (log_odds + shared) / 2

    closing, opening = (np.where(side < 0, KIND["prose"], seams.kinds[side]) for side in (seams.closing, seams.opening))
    # The labelled pages are mostly home pages of 2013, which show few articles and few of HTML5's landmarks.
    flowing = (closing == KIND["prose"]) & (opening == KIND["prose"]) & (seams.closing >= 0) & (seams.opening >= 0)
    strengths -= _RULE_WEIGHT * (flowing | (closing == KIND["heading"]))
    strengths += _RULE_WEIGHT * ((closing == KIND["landmark"]) | (opening == KIND["landmark"]))

    if isinstance(granularity, str):
        return np.asarray(strengths > _LEAST_LOG_ODDS[granularity])
    cuts = np.zeros(len(seams), bool)
    cuts[np.argsort(-strengths, kind="stable")[: granularity - 1]] = True
    return cuts
